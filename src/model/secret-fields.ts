import { mapValues } from './collections.ts';
import { ANY, type Field, type Fields, memberType } from './fields.ts';
import { isObject, type Json } from './json.ts';
import { isSecretName } from './secrets.ts';

// Secrets stay sealed (encrypted) during a run, and only in fields whose type is marked secret. Only leaves are marked:
// text, and values of unknown shape.

/** What is shown in a secret's place. */
export const REDACTED = '[secret]';

/** Matches a sealed secret, which may be embedded in other text. */
export const SEALED = /\[secret:([\w-]{60,})\]/g;

const STRENGTHS = [undefined, 'within', 'inferred', true] as const;

const itemOf = (field: Field): Field => (field.type === 'list' ? (field.of ?? ANY) : field);

export function leavesOf(field: Field): Field[] {
  const parts = field.of ? [field.of] : field.fields && Object.values(field.fields);
  return parts ? parts.flatMap(leavesOf) : [field];
}

export function holdsSecret({ secret, of, fields = {} }: Field): boolean {
  return Boolean(secret) || (of !== undefined && holdsSecret(of)) || Object.values(fields).some(holdsSecret);
}

/** A state machine checks numbers, dates and choices itself, so they cannot be sealed. */
export function canBeSecret(field: Field): boolean {
  if (field.enum || field.secret === false) return false;
  return field.type === 'list' ? canBeSecret(itemOf(field)) : ['text', 'object', 'any'].includes(field.type);
}

export function strongestSecrecy(fields: readonly Field[]): Field['secret'] {
  const leaves = fields.flatMap(leavesOf);
  return STRENGTHS.findLast((strength) => leaves.some(({ secret }) => secret === strength));
}

/** Whether some part is always sealed, rather than only when it turns out to contain a credential. */
export function isSurelySecret(field: Field): boolean {
  return leavesOf(field).some(({ secret }) => secret === true || secret === 'inferred');
}

/** `to`, marked wherever a value of type `from` would put a secret. */
export function withSecrets(to: Field, from: Field): Field {
  if (!holdsSecret(from) || !canBeSecret(to)) return to;
  if (to.type === 'list') return { ...to, of: withSecrets(itemOf(to), itemOf(from)) };
  if (to.fields) return mapMembers(to, (member, name) => withSecrets(member, memberType(itemOf(from), name) ?? ANY));
  const secret = to.type !== 'text' && isFoundByName(from) ? 'within' : strongestSecrecy([from]);
  return { ...to, secret: strongestSecrecy([to, { ...ANY, secret }]) };
}

/** Whether all its secrets can be recognised by their field names. */
function isFoundByName(field: Field): boolean {
  const { secret, fields = {} } = itemOf(field);
  if (secret) return secret === 'within';
  const { of } = field;
  if (of?.of) return isFoundByName(of);
  return Object.entries(fields).every(([name, member]) => isSecretName(name) || isFoundByName(member));
}

/** Whether assigning `from` to `to` would put a secret in a field that cannot be sealed. */
export function revealsSecret(from: Field, to: Field): boolean {
  if (!holdsSecret(from)) return false;
  if (!canBeSecret(to)) return true;
  if (to.type === 'list') return revealsSecret(itemOf(from), itemOf(to));
  const members = Object.entries(to.fields ?? {});
  return members.some(([name, member]) => revealsSecret(memberType(itemOf(from), name) ?? ANY, member));
}

/** A declared field with the `secret` of each object and list moved to its leaves. */
export function spreadSecrecy(field: Field): Field {
  const { secret, ...bare } = field;
  if (field.type === 'list' && (field.of || secret !== undefined)) {
    return { ...bare, of: spreadSecrecy(inheriting(itemOf(field), secret)) };
  }
  return field.fields ? mapMembers(bare, (member) => spreadSecrecy(inheriting(member, secret))) : field;
}

function inheriting(field: Field, secret: Field['secret']): Field {
  return secret === undefined || field.secret !== undefined || !canBeSecret(field) ? field : { ...field, secret };
}

/** Marks the input fields that are named like a credential as secret, even if they are not declared so. */
export function withSecretsByName(fields: Fields): Fields {
  const mark = (field: Field, name: string): Field => {
    if (isSecretName(name)) return withSecrets(field, { ...ANY, secret: 'inferred' });
    if (field.of) return { ...field, of: mark(field.of, name) };
    return field.fields ? mapMembers(field, mark) : field;
  };
  return mapValues(fields, (field, name) => mark(spreadSecrecy(field), name));
}

export function mapMembers(field: Field, change: (member: Field, name: string) => Field): Field {
  const members = Object.entries(field.fields ?? {}).map(([name, member]) => [name, change(member, name)]);
  return { ...field, fields: Object.fromEntries(members) };
}

/** Maps each string and number in `value`, passing the `secret` mark of its position in `field`. */
export function mapScalars<Value extends Json>(
  value: Value,
  field: Field,
  change: (value: string | number, secret: Field['secret']) => Json,
): Value {
  const walk = (part: Json, type: Field): Json => {
    if (type.of && !Array.isArray(part)) return walk(part, type.of);
    if (Array.isArray(part)) return part.map((item) => walk(item, itemOf(type)));
    if (!isObject(part)) return part === null || typeof part === 'boolean' ? part : change(part, type.secret);
    const members = Object.entries(part).map(([name, member]) => [name, walk(member, memberType(type, name) ?? ANY)]);
    return Object.fromEntries(members);
  };
  return walk(value, field) as Value;
}

/** Empty text and 0 are not sealed, so that sealing preserves truthiness. A number must be declared secret. */
export function isSecretValue(value: string | number, secret: Field['secret']): boolean {
  return Boolean(value) && (secret === true || (secret === 'inferred' && typeof value === 'string'));
}

/** Redacts the secret fields of an unsealed value, for display. */
export function redactFields<Value extends Json>(value: Value, field: Field): Value {
  return mapScalars(value, field, (each, secret) => (isSecretValue(each, secret) ? REDACTED : each));
}

/** Redacts the sealed secrets in text, such as JSON, for display. */
export function redactSealed(text: string): string {
  return text.replace(SEALED, REDACTED);
}

export function holdsSealed(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('[secret:') && value.search(SEALED) >= 0;
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsSealed);
}
