import type { Element } from 'slimdom';
import type { Context } from '../../asset.ts';
import { all, attribute } from '../../elements.ts';
import type { Item } from '../../informatica/envelope.ts';

export interface Setting {
  readonly value: string;
  readonly isSecret: boolean;
}

/** The attributes of an app connection, or of one of its event sources or targets, by name. */
export type Settings = ReadonlyMap<string, Setting>;

export function settingsOf(owner: Element): Settings {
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

/** Built-in connectors spell one setting as `userName`, `User Name` or `user`. `pattern` sees only small letters and digits. */
export function settingLike(settings: Settings, pattern: RegExp): Setting | undefined {
  const named = [...settings].filter(([name]) => pattern.test(name.toLowerCase().replace(/[^a-z\d]/g, '')));
  return (named.find(([, { value }]) => value !== '') ?? named[0])?.[1];
}

/** Nothing if it is blank or encrypted. */
export function valueLike(settings: Settings, pattern: RegExp): string | undefined {
  const setting = settingLike(settings, pattern);
  return setting?.isSecret ? undefined : setting?.value || undefined;
}

/** The name under which a connector asks whether the export has a connection to it. */
export function connectionAlias(connector: string): string {
  return `to connector ${connector}`;
}

export function hasConnection({ guid, name, aliases = [] }: Item['identity'], context: Context): boolean {
  return [guid ?? name, name, ...aliases].some((each) => context.has('connection', { name: connectionAlias(each) }));
}
