import { addressKeys, UNKNOWN_URL } from '../../api/service.ts';
import type { ImportContext, Written } from '../../asset.ts';
import { holdsCredential } from '../../credentials.ts';
import { asValue, type Parts } from '../../formulas.ts';
import { mapOf } from '../../written.ts';
import type { ActionDraft, ConnectorLogin } from './action.ts';
import type { Attribute, Attributes } from './attributes.ts';
import type { ConnectionSettings } from './settings.ts';

/** What a connector leaves to each of its connections. */
export interface Blueprint {
  readonly connector: string;
  readonly attributes: Attributes;
  /** The attributes that its formulas read. */
  readonly parameters: readonly Attribute[];
  /** The address of most actions, and those of all. */
  readonly base: Parts | undefined;
  readonly bases: readonly Parts[];
  readonly login: ConnectorLogin | undefined;
  /** The actions whose host is chosen when they are called. */
  readonly computed: readonly ActionDraft[];
}

export function serviceConnection(blueprint: Blueprint, settings: ConnectionSettings, context: ImportContext): Written {
  const { connector, attributes, parameters, base, bases, login, computed } = blueprint;
  const settingOf = ({ original }: Attribute): string => (original && settings.get(original)?.value) || '';
  const isHidden = (each: Attribute): boolean => each.isSecret || settings.get(each.original ?? '')?.isSecret === true;
  const written = (each: Attribute): unknown =>
    isHidden(each) || holdsCredential(settingOf(each)) ? context.secret(context.name, each.name) : settingOf(each);
  const loginPart = ([part = '']: Parts): unknown => {
    const held = typeof part === 'string' ? undefined : attributes.of(part.code);
    return held ? written(held) || context.secret(context.name, held.name) : part;
  };
  /** Empty if an attribute in it is blank or secret. */
  const filled = (parts: Parts): string => {
    const values = parts.map((part) => {
      const held = typeof part === 'string' ? undefined : attributes.of(part.code);
      return held ? (isHidden(held) ? '' : settingOf(held)) : String(part);
    });
    return values.includes('') ? '' : values.join('');
  };
  const originOf = (address: string): string[] =>
    /^https?:/i.test(address) ? [URL.parse(address)?.origin].filter((origin) => origin !== undefined) : [];

  const chosen = computed.map(({ signature, address, tried }) => {
    const [start] = address?.whole ?? [];
    const held = typeof start === 'object' ? attributes.of(start.code) : undefined;
    const mentioned = asValue(address?.whole ?? []).match(/https?:\/\/[\w.:-]+(?=[/'"])/g) ?? [];
    const origins = [...(held ? [settingOf(held)] : tried), ...mentioned].flatMap(originOf);
    const says = `${signature.name} works out its own address, which must be at the baseUrl or one of the origins.`;
    if (origins.length > 0) context.remark('service-address', says);
    else context.gap('service-address', says);
    return origins;
  });
  const others = bases.map((each) => {
    const origin = originOf(filled(each));
    if (origin.length === 0 && filled(each) !== filled(base ?? []))
      context.gap('service-address', `Add ${asValue(each)} to the origins.`);
    return origin;
  });
  const reached = [...others, ...chosen].flat();
  const address = addressKeys(base ? filled(base) : (reached[0] ?? ''), context.name, context);
  if (!address) {
    const was = base ? `, ${asValue(base).replace(/^= /, '').replaceAll('$connection.', '$')},` : '';
    context.gap('service-address', `The address${was} is blank in the export, or holds a credential.`);
  }
  const origins = [...new Set(reached)].filter((origin) => origin !== originOf(String(address?.baseUrl))[0]);
  const auth = login && { type: 'basic', user: loginPart(login.user), password: loginPart(login.password) };
  return {
    type: 'service',
    connector,
    baseUrl: UNKNOWN_URL,
    origins: origins.length > 0 ? origins : undefined,
    ...address,
    ...(auth && { auth }),
    parameters: mapOf(parameters.map((each) => [each.name, written(each)])),
  };
}
