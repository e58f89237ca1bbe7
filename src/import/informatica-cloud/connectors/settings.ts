import type { Element } from 'slimdom';
import type { ImportContext } from '../../asset.ts';
import { all, attribute } from '../../elements.ts';
import type { ExportItem } from '../envelope.ts';

export interface Setting {
  readonly value: string;
  readonly isSecret: boolean;
}

/** The attributes of an app connection, or of one of its event sources or targets, by name. */
export type ConnectionSettings = ReadonlyMap<string, Setting>;

export function settingsOf(owner: Element): ConnectionSettings {
  return new Map(
    all(owner, 'attributes/attribute').map((each) => [
      attribute(each, 'name') ?? '',
      {
        value: (attribute(each, 'value') ?? each.textContent ?? '').trim(),
        isSecret: attribute(each, 'encrypted') === 'true',
      },
    ]),
  );
}

/**
 * Built-in connectors name one setting `userName`, `User Name` or `user`. `pattern` sees only lower-case letters and
 * digits.
 */
export function settingLike(settings: ConnectionSettings, pattern: RegExp): Setting | undefined {
  const named = [...settings].filter(([name]) => pattern.test(name.toLowerCase().replace(/[^a-z\d]/g, '')));
  return (named.find(([, { value }]) => value !== '') ?? named[0])?.[1];
}

/** Undefined if it is blank or encrypted. */
export function valueLike(settings: ConnectionSettings, pattern: RegExp): string | undefined {
  const setting = settingLike(settings, pattern);
  return setting?.isSecret ? undefined : setting?.value || undefined;
}

/** The name under which a connector asks whether the export has a connection to it. */
export function connectionAlias(connector: string): string {
  return `to connector ${connector}`;
}

export function hasConnection({ guid, name, aliases = [] }: ExportItem['identity'], context: ImportContext): boolean {
  return [guid ?? name, name, ...aliases].some((each) => context.has('connection', { name: connectionAlias(each) }));
}
