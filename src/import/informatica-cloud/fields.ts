import type { Element } from 'slimdom';
import { ANY, type Field, listOf, objectOf, TEXT, type TypeName } from '#model/fields.ts';
import { own } from '#model/names.ts';
import type { ImportContext, Members } from '../asset.ts';
import { all, attribute, textAt } from '../elements.ts';
import { fieldName, Names } from '../names.ts';

/** Every other type is text. An `xml` field takes XML or JSON of any shape. */
const TYPES: Readonly<Record<string, TypeName>> = {
  int: 'integer',
  integer: 'integer',
  long: 'integer',
  double: 'number',
  decimal: 'number',
  number: 'number',
  currency: 'number',
  percent: 'number',
  boolean: 'boolean',
  checkbox: 'boolean',
  date: 'date',
  datetime: 'datetime',
  xml: 'any',
  object: 'any',
  any: 'any',
  anytype: 'any',
  attachment: 'object',
  attachments: 'list',
};

/** A run's id is a number in Informatica, and text here. */
const RUN_ID = /(process|run)[ _]?id$/i;

/** What an Email connection sends. */
export const EMAIL_TASK: Field = objectOf({
  to: listOf(TEXT),
  cc: listOf(TEXT),
  bcc: listOf(TEXT),
  subject: TEXT,
  contentType: TEXT,
  body: TEXT,
  attachments: ANY,
});

/** Types are inlined wherever they are used. Past this many members in one field, objects are left open. */
const MAX_MEMBERS = 400;

export function optionOf(field: Element, name: string): Element | undefined {
  return all(field, 'options/option').find((option) => option.getAttribute('name') === name);
}

/** Reads `<parameter>` and `<field>` elements. `objects` are the `<processObject>` elements of the same file. */
export function readMembers(
  elements: readonly Element[],
  context: ImportContext,
  objects: readonly Element[] = [],
): Members {
  const names = new Names();
  return Object.fromEntries(
    elements.map((element) => {
      const original = attribute(element, 'name') ?? '';
      const isRequired = [attribute(element, 'required'), optionOf(element, 'required')?.textContent].includes('true');
      const description = attribute(element, 'description')?.trim() || textAt(element, 'description');
      const type = new TypeReader(context, objects).typeOf(element, []);
      const field = { ...type, ...(isRequired && { required: true }), ...(description && { description }) };
      return [original, { name: names.take(fieldName(original)), field }];
    }),
  );
}

/** The type that a `<processObject>` declares. */
export function readObject(object: Element, context: ImportContext, objects: readonly Element[] = []): Field {
  return new TypeReader(context, objects).objectOf(object, []);
}

class TypeReader {
  private left = MAX_MEMBERS;

  constructor(
    private readonly context: ImportContext,
    private readonly objects: readonly Element[],
  ) {}

  typeOf(element: Element, within: readonly Element[]): Field {
    const type = attribute(element, 'type')?.toLowerCase() ?? '';
    if (own(TYPES, type) === 'integer' && RUN_ID.test(attribute(element, 'name') ?? '')) return TEXT;
    if (type !== 'reference' && type !== 'objectlist') return { type: own(TYPES, type) ?? 'text' };
    const item = this.referredBy(element, within);
    if (type === 'reference') return item;
    return item.type === 'any' ? { type: 'list' } : { type: 'list', of: item };
  }

  /** Members keep their names, since they are the keys of the data. */
  objectOf(object: Element, within: readonly Element[]): Field {
    const members = all(object, 'detail/field');
    const names = members.map((member) => attribute(member, 'name') ?? '');
    const areDistinct = new Set(names.map((name) => name.toLowerCase())).size === names.length;
    if (within.includes(object) || members.length === 0 || !areDistinct || !this.spend(members.length)) return ANY;
    const fields = members.map((member, index) => [names[index], this.typeOf(member, [...within, object])]);
    return { type: 'object', fields: Object.fromEntries(fields) };
  }

  /** A type that is not in the export is left open: the data passes as it is. */
  private referredBy(element: Element, within: readonly Element[]): Field {
    const written = optionOf(element, 'referenceTo')?.textContent?.trim() ?? '';
    const guid = optionOf(element, 'guid')?.textContent?.trim();
    const colon = written.indexOf(':');
    const [owner, name] = [written.slice(0, Math.max(colon, 0)), written.slice(colon + 1)];
    if (name === '' || name === '$any') return ANY;
    if (name === 'EmailTaskInput') return EMAIL_TASK;
    const isOwn = owner === '' || owner.startsWith('$');
    const local = this.objects.find((object) => attribute(object, 'name') === name);
    if (local) return this.objectOf(local, within);
    const found = isOwn
      ? this.context.find('type', { guid, name })
      : this.context.find('connection', { guid, name: owner });
    const objects = found?.offers?.objects ?? {};
    const type = (isOwn ? Object.values(objects)[0] : own(objects, name)) ?? ANY;
    return this.spend(sizeOf(type)) ? type : ANY;
  }

  private spend(members: number): boolean {
    if (members > this.left) return false;
    this.left -= members;
    return true;
  }
}

function sizeOf({ fields = {}, of }: Field): number {
  return Object.values(fields).reduce((sum, field) => sum + 1 + sizeOf(field), of ? sizeOf(of) : 0);
}
