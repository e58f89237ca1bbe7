import { expressionIn, stringsIn } from '#compiler/asl/lint/syntax.ts';
import { isObject, type Json, type JsonObject, MAX_DATA_DEPTH } from '#model/json.ts';
import type { Evaluator, Expression, LookUp } from './evaluator.ts';

/** An expression gave no value that JSON can hold. The message is worded as AWS words it. */
export class EvaluationError extends Error {
  constructor(source: string, field: string, what: string) {
    super(`The JSONata expression '${source}' specified for the field '${field}' ${what}`);
  }
}

interface Hole {
  readonly source: string;
  readonly field: string;
  readonly expression: Expression;
}

/** Fills in the fields of states. Each field is parsed once, and forgotten with its definition. */
export class Templates {
  readonly #evaluator: Evaluator;
  readonly #holes = new WeakMap<object, Map<string, readonly Hole[]>>();

  constructor(evaluator: Evaluator) {
    this.#evaluator = evaluator;
  }

  /** The value of `holder[field]`, with each expression in it replaced by its result. */
  async fill<Holder extends object>(holder: Holder, field: keyof Holder & string, lookUp: LookUp): Promise<Json> {
    const template = holder[field] as Json;
    const values: Json[] = [];
    for (const hole of this.#holesOf(holder, field, template)) {
      let result: unknown;
      try {
        result = await hole.expression(lookUp);
      } catch (error) {
        const { code, message } = error as { code?: string; message?: string };
        const what = `threw an error during evaluation. ${code ? `${code}: ` : ''}${message}`;
        throw new EvaluationError(hole.source, hole.field, what);
      }
      if (result === undefined) throw new EvaluationError(hole.source, hole.field, 'returned nothing (undefined).');
      values.push(toJson(result, hole));
    }
    return values.length === 0 ? template : replace(template, values.reverse());
  }

  #holesOf(holder: object, name: string, template: Json): readonly Hole[] {
    const fields = this.#holes.get(holder) ?? new Map<string, readonly Hole[]>();
    let holes = fields.get(name);
    if (!holes) {
      holes = stringsIn(template, name).flatMap(([text, field]) => {
        const source = expressionIn(text);
        return source === undefined ? [] : [{ source, field, expression: this.#evaluator.parse(source) }];
      });
      this.#holes.set(holder, fields.set(name, holes));
    }
    return holes;
  }
}

/** `values` holds the expressions' results, the first one last. Linting guarantees that every `{%` is closed. */
function replace(template: Json, values: Json[]): Json {
  if (typeof template === 'string') return template.startsWith('{%') ? (values.pop() as Json) : template;
  if (Array.isArray(template)) return template.map((item) => replace(item, values));
  return isObject(template) ? mapValues(template, (item) => replace(item, values)) : template;
}

/** A copy without jsonata's marks, which would make a stored array collapse like a sequence when it is next read. */
function toJson(value: unknown, hole: Hole, depth: number = 0): Json {
  if (depth > MAX_DATA_DEPTH) throw new EvaluationError(hole.source, hole.field, 'returned data that nests too deep.');
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : String(value);
  if (Array.isArray(value)) return value.map((item) => toJson(item, hole, depth + 1));
  if (isFunction(value)) throw new EvaluationError(hole.source, hole.field, 'returned an unsupported result type.');
  return isObject(value) ? mapValues(value, (item) => toJson(item, hole, depth + 1)) : ((value ?? null) as Json);
}

function isFunction(value: unknown): boolean {
  return typeof (isObject(value) ? (value.implementation ?? value.apply) : value) === 'function';
}

/** Spreading first keeps a key named `__proto__` as data. */
function mapValues(object: JsonObject, change: (value: Json) => Json): JsonObject {
  const copy = { ...object };
  for (const key of Object.keys(copy)) copy[key] = change(copy[key] as Json);
  return copy;
}
