import type { Field } from '#model/fields.ts';

/** A schema type whose parts are resolved lazily, since it may be recursive. */
export interface TypeShape {
  /** The type without its parts. */
  readonly field: Field;
  /** Used to detect recursion. */
  readonly identity?: object;
  /** An object's members. Undefined if it allows additional ones. */
  members?(): readonly (readonly [string, TypeShape])[] | undefined;
  /** A list's item type. */
  item?(): TypeShape;
}

export interface Bounds {
  /** How many members a type may have at all its depths. */
  readonly members: number;
  /** How often an object may occur on one path. */
  readonly repeats: number;
}

/** Types are inlined in each action, so a connector with many actions has a smaller budget for each. */
const MEMBERS = { inAll: 40_000, most: 2500, least: 12, withDescriptions: 250 };
const DEPTH = 16;

/** A longer list of values is not written out as an `enum`. */
export const MAX_CHOICES = 50;

/** A description counts against the budget as one member per this many characters. */
const LINE = 60;

export function membersEach(actions: number): number {
  return Math.max(MEMBERS.least, Math.min(MEMBERS.most, Math.floor(MEMBERS.inAll / (2 * actions))));
}

interface Place {
  readonly shape: TypeShape;
  readonly field: { -readonly [Key in keyof Field]: Field[Key] };
  readonly above: readonly TypeShape[];
}

/** Expands a type breadth first, within the bounds. An object beyond them is left open. */
export function expand(root: TypeShape, bounds: Bounds): { field: Field; isCut: boolean } {
  const top: Place = { shape: root, field: { ...root.field }, above: [] };
  const queue = [top];
  let [left, isCut] = [bounds.members, false];
  for (const { shape, field, above } of queue) {
    const below = (part: TypeShape): Field => {
      const place = { shape: part, field: { ...part.field }, above: [...above, shape] };
      queue.push(place);
      return place.field;
    };
    if (shape.item && above.length < DEPTH) field.of = below(shape.item());
    const members = shape.members?.();
    const names = new Set(members?.map(([name]) => name.toLowerCase()));
    // Names match in any letter case, so `id` and `ID` cannot both be declared.
    if (!members || (above.length > 0 && names.size < members.length) || names.has('__proto__')) continue;
    const repeats = above.filter(({ identity }) => identity && identity === shape.identity).length;
    if (above.length > 0 && (repeats >= bounds.repeats || above.length >= DEPTH || members.length > left)) isCut = true;
    else {
      left -= members.length;
      field.fields = Object.fromEntries(members.map(([name, member]) => [name, below(member)]));
    }
  }
  for (const { field, above } of queue) {
    left -= Math.ceil((field.description?.length ?? 0) / LINE);
    if (above.length > 0 && (left < 0 || bounds.members < MEMBERS.withDescriptions)) delete field.description;
    if (field.of?.type === 'any' && !field.of.xml) delete field.of;
    if (field.fields && field.xml?.others !== undefined) field.xml = { ...field.xml, others: undefined };
    if (field.xml && Object.values(field.xml).every((each) => each === undefined)) delete field.xml;
    for (const [key, value] of Object.entries(field)) if (value === undefined) Reflect.deleteProperty(field, key);
  }
  return { field: top.field, isCut };
}
