import type { Json } from './json.ts';
import { matchName } from './names.ts';
import { isSecretName } from './secrets.ts';

export const TYPE_NAMES = [
  'text',
  'integer',
  'number',
  'boolean',
  'date',
  'datetime',
  'object',
  'list',
  'any',
] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

/** A field's type. Dates and datetimes are ISO text; an unset field is null, and an unset list is empty. */
export interface Field {
  readonly type: TypeName;
  readonly required?: boolean;
  readonly default?: Json;
  readonly description?: string;
  readonly enum?: readonly Json[];
  /** An object's fields. Absent where its shape is not known. */
  readonly fields?: Fields;
  /** A list's items. Absent where they are not known. */
  readonly of?: Field;
  readonly xml?: XmlForm;
  /**
   * Its value travels sealed. A definition says `true` or `false`. The compiler adds `inferred` for a field that is named
   * like a secret or is given one, and `within` for a value of unknown shape whose members may be named so.
   */
  readonly secret?: boolean | 'inferred' | 'within';
}

/** How a field is written into a request's XML. Of a list, it holds for each item. */
export interface XmlForm {
  /** Empty for none. Default: that of the element around it, and none for an attribute. */
  readonly namespace?: string;
  readonly attribute?: boolean;
  /** Unset, it is written as `xsi:nil`. */
  readonly nil?: boolean;
  /** The namespace of members that are not declared. */
  readonly others?: string;
  /** The names that its member `_type` may give as `xsi:type`, each with its namespace. */
  readonly types?: Readonly<Record<string, string>>;
}

export type Fields = Readonly<Record<string, Field>>;

export const ANY: Field = { type: 'any' };
export const TEXT: Field = { type: 'text' };
export const INTEGER: Field = { type: 'integer' };
export const BOOLEAN: Field = { type: 'boolean' };

export const objectOf = (fields: Fields): Field => ({ type: 'object', fields });
export const listOf = (of: Field): Field => ({ type: 'list', of });
export const required = (field: Field): Field => ({ ...field, required: true });

/** What a field holds before anything is assigned to it. */
export function initialValue(field: Field): Json {
  return field.default ?? (field.type === 'list' ? [] : null);
}

/** The type of a member, or for a list that of all its items' members. Nothing where the shape is known and lacks that name. */
export function memberType({ type, of = ANY, fields, secret }: Field, name: string): Field | undefined {
  if (type === 'list') {
    const member = memberType(of, name);
    return member && (member.type === 'list' ? member : listOf(member.type === 'any' && !member.secret ? ANY : member));
  }
  if (type === 'any' || (type === 'object' && !fields)) {
    return secret ? { ...ANY, secret: secret === 'within' && isSecretName(name) ? 'inferred' : secret } : ANY;
  }
  const key = fields && matchName(name, Object.keys(fields));
  return key === undefined ? undefined : fields?.[key];
}
