import { ANY, type Field, type TypeName } from '#model/fields.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { expand, MAX_CHOICES, membersEach, type TypeShape } from '../api/shape.ts';
import type { ImportContext } from '../asset.ts';
import { descriptionOf } from '../written.ts';
import { listIn, objectIn, type References, textIn } from './document.ts';

/** A reply is not refused for a missing member or a new choice, so its types have no `required` and no `enum`. */
export type Direction = 'request' | 'reply';

const TYPES: Readonly<Record<string, TypeName>> = {
  string: 'text',
  file: 'text',
  integer: 'integer',
  number: 'number',
  boolean: 'boolean',
  array: 'list',
  object: 'object',
};

const FORMATS: Readonly<Record<string, TypeName>> = { date: 'date', 'date-time': 'datetime' };

/** The schemas that describe one value: those that all apply, and alternatives of which only some do. */
interface Parts {
  readonly all: readonly JsonObject[];
  readonly some: readonly JsonObject[];
  readonly isWhole: boolean;
}

/** JSON Schemas as shapes. `allOf` is merged, and `oneOf` and `anyOf` give what any of their choices may hold. */
export class Schemas {
  constructor(private readonly references: References) {}

  shapeOf(schemas: readonly (Json | undefined)[], direction: Direction, choices: readonly Json[] = []): TypeShape {
    const parts = this.partsOf(schemas, choices);
    const every = [...parts.all, ...parts.some];
    const type = parts.isWhole ? (typeOf(parts.all) ?? typeOf(parts.some, true) ?? 'any') : 'any';
    const description = descriptionOf(parts.all.find((each) => each.description)?.description);
    const allowed = direction === 'request' ? choicesOf(parts.all, type) : undefined;
    const isSecret = type === 'text' && !allowed && parts.all.some(({ format }) => format === 'password');
    const field: Field = { type, description, enum: allowed, ...(isSecret && { secret: true }) };
    const itemsOf = (owners: readonly JsonObject[]): Json[] =>
      owners.flatMap(({ items }) => (isObject(items) ? [items] : []));
    if (type === 'list') {
      const isTuple = every.some((each) => each.prefixItems);
      return {
        field,
        item: () => (isTuple ? { field: ANY } : this.shapeOf(itemsOf(parts.all), direction, itemsOf(parts.some))),
      };
    }
    if (type !== 'object') return { field };
    const identity = every.find((each) => each.properties);
    return { field, identity, members: () => (isOpen(every) ? undefined : this.membersOf(parts, direction)) };
  }

  /** Its members' schemas by name, whether or not it allows others. */
  propertiesOf(schema: Json | undefined): [name: string, schema: JsonObject, isRequired: boolean][] {
    const { all, some } = this.partsOf([schema], []);
    const properties = new Map([...some, ...all].flatMap((each) => Object.entries(objectIn(each.properties))));
    return [...properties].map(([name, each]) => [
      name,
      objectIn(each),
      all.some(({ required }) => listIn(required).includes(name)),
    ]);
  }

  /** Whether it is a file, or a list of them. */
  isFile(schema: Json | undefined): boolean {
    const { all } = this.partsOf([schema], []);
    const items = this.partsOf(
      all.map((each) => each.items),
      [],
    ).all;
    return [...all, ...items].some(
      (each) => each.type === 'file' || each.format === 'binary' || (each.contentMediaType && !each.contentEncoding),
    );
  }

  private membersOf({ all, some }: Parts, direction: Direction): [string, TypeShape][] {
    const required = new Set(all.flatMap((each) => listIn(each.required)));
    const names = new Set([...all, ...some].flatMap((each) => Object.keys(objectIn(each.properties))));
    return [...names].flatMap((name): [string, TypeShape][] => {
      const within = (owners: readonly JsonObject[]): Json[] =>
        owners.flatMap((each) => own(objectIn(each.properties), name) ?? []);
      const shape = this.shapeOf(within(all), direction, within(some));
      if (direction === 'reply' || !required.has(name)) return [[name, shape]];
      const mayLack = this.partsOf(within(all), []).all.some((each) => each.readOnly || isNullable(each));
      return [[name, mayLack ? shape : { ...shape, field: { ...shape.field, required: true } }]];
    });
  }

  /** Each schema is visited once, so cycles and diamonds cause no extra work. */
  private partsOf(schemas: readonly (Json | undefined)[], choices: readonly Json[]): Parts {
    let isWhole = true;
    const linked = (schema: JsonObject): JsonObject[] => {
      const target = typeof schema.$ref === 'string' ? this.references.target(schema) : {};
      isWhole &&= target !== undefined;
      return [...(target && schema.$ref ? [target] : []), ...listIn(schema.allOf).filter(isObject)];
    };
    const options = (schema: JsonObject): JsonObject[] =>
      [...listIn(schema.oneOf), ...listIn(schema.anyOf)].filter(isObject);
    const all = reachable(schemas.filter(isObject), linked);
    const some = reachable([...choices.filter(isObject), ...[...all].flatMap(options)], (schema) => [
      ...linked(schema),
      ...options(schema),
    ]);
    return { all: [...all], some: [...some], isWhole };
  }
}

/** In the order in which they are written. */
function reachable(schemas: readonly JsonObject[], next: (schema: JsonObject) => JsonObject[]): Set<JsonObject> {
  const found = new Set<JsonObject>();
  const waiting = schemas.toReversed();
  for (let schema = waiting.pop(); schema; schema = waiting.pop()) {
    if (!found.has(schema)) waiting.push(...next(schema).reverse());
    found.add(schema);
  }
  return found;
}

/** Undefined if no schema gives a type. Among alternatives, one without a type allows anything. */
function typeOf(schemas: readonly JsonObject[], areChoices = false): TypeName | undefined {
  const isBare = (schema: JsonObject): boolean =>
    Object.keys(schema).every((key) => /^(description|title|nullable)$/.test(key));
  const types = new Set(schemas.flatMap((schema) => (areChoices && isBare(schema) ? 'any' : typesIn(schema))));
  if (types.size <= 1) return [...types][0];
  if ([...types].every((type) => type === 'integer' || type === 'number')) return 'number';
  return [...types].every((type) => ['text', 'date', 'datetime'].includes(type)) ? 'text' : 'any';
}

function typesIn(schema: JsonObject): TypeName[] {
  const written = [schema.type ?? []].flat().filter((type) => type !== 'null');
  if (written.length === 0) return schema.properties ? ['object'] : schema.items ? ['list'] : [];
  return written.map(
    (type) => (type === 'string' && own(FORMATS, textIn(schema.format))) || (own(TYPES, textIn(type)) ?? 'any'),
  );
}

/** A declared object loses the members that it does not name, so one that is meant to have more stays open. */
function isOpen(schemas: readonly JsonObject[]): boolean {
  const hasSubtypes = schemas.some((each) => each.discriminator) && !schemas.some((each) => each.oneOf || each.anyOf);
  const hasOthers = schemas.some((each) => each.additionalProperties || each.patternProperties);
  const isFree = schemas.some(
    (each) => each.type === 'object' && !(each.properties || each.allOf || each.oneOf || each.anyOf || each.required),
  );
  const isChoice = schemas.some((each) => each.oneOf || each.anyOf);
  return (
    hasSubtypes ||
    hasOthers ||
    (isChoice && isFree) ||
    schemas.every((each) => Object.keys(objectIn(each.properties)).length === 0)
  );
}

function isNullable(schema: JsonObject): boolean {
  const types = [schema.type, ...[...listIn(schema.anyOf), ...listIn(schema.oneOf)].map((each) => objectIn(each).type)];
  return schema.nullable === true || schema['x-nullable'] === true || types.flat().includes('null');
}

/** YAML turns an unquoted `01` into a number, and a choice that has changed would refuse the right value. */
function choicesOf(schemas: readonly JsonObject[], type: TypeName): Json[] | undefined {
  const choices = listIn(schemas.find((each) => each.enum)?.enum).filter((choice) => choice !== null);
  const kind = own({ text: 'string', integer: 'number' }, type);
  const isUsable =
    choices.length > 0 && choices.length <= MAX_CHOICES && choices.every((choice) => typeof choice === kind);
  return isUsable ? choices : undefined;
}

/** The type that holds a value of any of these schemas. */
export type TypeOf = (schemas: readonly (Json | undefined)[], direction: Direction) => Field;

export function typesWithin(actions: number, schemas: Schemas, context: ImportContext): TypeOf {
  const bounds = { members: membersEach(actions), repeats: 1 };
  return (given, direction) => {
    const choices = [...new Set(given)].map((each) => each ?? {});
    const shape = choices.length === 1 ? schemas.shapeOf(choices, direction) : schemas.shapeOf([], direction, choices);
    const { field, isCut } = expand(shape, bounds);
    if (isCut)
      context.remark('service-type', 'Where a type holds itself, or is very large, its inner objects are left open.');
    return field;
  };
}
