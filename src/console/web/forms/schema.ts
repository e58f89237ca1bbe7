import type { JsonSchema } from '#compiler/reference/json-schema.ts';
import { isObject, type Json } from '#model/json.ts';

/** The part of a JSON Schema that a form needs. Nested schemas are resolved lazily, since they are recursive. */
export interface FormSchema {
  readonly type: 'text' | 'number' | 'boolean' | 'fixed' | 'any' | 'steps' | 'list' | 'map' | 'union';
  readonly description?: string;
  readonly default?: Json;
  /** The values that it can have, if they are few. */
  readonly choices?: readonly Json[];
  readonly required: readonly string[];
  properties(): ReadonlyMap<string, FormSchema>;
  /** The schema of a list's items, or of the values of a map with user-defined keys. */
  item(): FormSchema | undefined;
  variants(): readonly FormSchema[];
}

const TYPES: Readonly<Record<string, FormSchema['type']>> = {
  string: 'text',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  array: 'list',
  object: 'map',
};

const ANY: JsonSchema = {};
const ANY_VARIANTS: readonly JsonSchema[] = [{ type: 'string' }, { type: 'array' }, { type: 'object' }];

/** One of the schema's definitions: `process`, `connection.sftp`, `step.call`. */
export function formSchemaNamed(name: string, root: JsonSchema): FormSchema | undefined {
  const schema = definitionsOf(root)[name];
  return schema && shapeOf(schema, root);
}

function definitionsOf(root: JsonSchema): Readonly<Record<string, JsonSchema>> {
  return root.definitions as Record<string, JsonSchema>;
}

function shapeOf(given: unknown, root: JsonSchema): FormSchema {
  const schema = resolve(given, root);
  const type = typeOf(schema);
  const inner = (each: unknown): FormSchema => shapeOf(each, root);
  const { properties, additionalProperties = properties ? false : ANY, items = ANY } = schema;
  const options = type === 'any' ? ANY_VARIANTS : (schema.anyOf ?? schema.oneOf ?? []);
  return {
    type,
    description: schema.description,
    default: schema.default as Json,
    choices: schema.const === undefined ? schema.enum : [schema.const],
    required: schema.required ?? (schema.else as JsonSchema | undefined)?.required ?? [],
    properties: () => new Map(Object.entries(properties ?? {}).map(([key, each]) => [key, inner(each)])),
    item: () => (type === 'list' ? inner(items) : additionalProperties ? inner(additionalProperties) : undefined),
    variants: () =>
      options
        .filter((each) => (each as JsonSchema).type !== 'null')
        .map(inner)
        .flatMap((each) => (each.type === 'union' ? each.variants() : each)),
  };
}

function resolve(given: unknown, root: JsonSchema): JsonSchema {
  const { $ref, allOf, ...own } = typeof given === 'object' ? (given as JsonSchema) : ANY;
  const target = $ref ? definitionsOf(root)[$ref.replace('#/definitions/', '')] : allOf?.[0];
  return target ? { ...own, ...resolve(target, root), ...(own.description && { description: own.description }) } : own;
}

function typeOf({ type, anyOf, oneOf, items, ...rest }: JsonSchema): FormSchema['type'] {
  if (rest.const !== undefined) return 'fixed';
  if (/\/(step|mappingStep)$/.test((items as JsonSchema | undefined)?.$ref ?? '')) return 'steps';
  const options = (anyOf ?? oneOf) as JsonSchema[] | undefined;
  const isJson = ['null', 'number', 'array', 'object'].every((each) => options?.some(({ type }) => type === each));
  if (options) return isJson ? 'any' : 'union';
  return TYPES[[type].flat()[0] ?? ''] ?? 'any';
}

/** Which of the variants a value is, or is nearest to. */
export function variantOf(variants: readonly FormSchema[], value: Json | undefined): number {
  const scores = variants.map((each) => fit(each, value));
  return scores.indexOf(Math.max(...scores));
}

function fit(shape: FormSchema, value: Json | undefined): number {
  if (Array.isArray(value)) return shape.type === 'list' ? 1 : -Infinity;
  if (isObject(value)) {
    if (shape.type !== 'map') return -Infinity;
    const scores = [...shape.properties()].map(([key, { type, choices }]) =>
      type === 'fixed' && choices?.[0] === value[key] ? 100 : Number(key in value),
    );
    return scores.reduce((sum, each) => sum + each, 0);
  }
  if (shape.type === 'list' || shape.type === 'map') return -Infinity;
  return value !== undefined && (shape.choices?.includes(value) || shape.type === typeof value)
    ? 2
    : Number(shape.type === 'text');
}

/** What distinguishes a variant: its value, its `type`, or a key that only it requires. */
export function variantName(shape: FormSchema, all: readonly FormSchema[]): string {
  if (shape.type !== 'map') return shape.type === 'fixed' ? String(shape.choices?.[0]) : shape.type;
  const properties = shape.properties();
  const fixed = [...properties.values()].find(({ type }) => type === 'fixed')?.choices?.[0];
  const telling = shape.required.find((key) => all.every((other) => other === shape || !other.required.includes(key)));
  return String(fixed ?? telling ?? ([...properties.keys()].slice(0, 2).join(', ') || 'map'));
}

/** The minimal value of this schema. */
export function blank(shape: FormSchema): Json {
  if (shape.choices) return shape.choices[0] ?? '';
  const [first] = shape.type === 'union' ? shape.variants() : [];
  if (first) return blank(first);
  if (shape.type === 'map') {
    const needed = [...shape.properties()].filter(([key]) => shape.required.includes(key));
    return Object.fromEntries(needed.map(([key, each]) => [key, blank(each)]));
  }
  const blanks: Partial<Record<FormSchema['type'], Json>> = { list: [], steps: [], boolean: true, number: 1 };
  return blanks[shape.type] ?? '';
}

/** The long form of a declared field, if this schema is one: a bare type, or a map with `type`. */
export function fieldLongForm(shape: FormSchema): FormSchema | undefined {
  const [short, long] = shape.type === 'union' ? shape.variants() : [];
  return short?.choices && long?.properties().has('required') ? long : undefined;
}
