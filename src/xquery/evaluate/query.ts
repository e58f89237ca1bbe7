import { createContext, Script } from 'node:vm';
import { mapValues } from '#model/collections.ts';
import { FaultError } from '#model/fault.ts';
import type { FormulaQuery } from '#model/formula.ts';
import { isObject, type Json } from '#model/json.ts';
import { own } from '#model/names.ts';
import { convertValue } from '../syntax/convert.ts';
import { textOf } from '../values.ts';
import { type CallContext, execute } from './engine.ts';
import { Evaluation } from './evaluation.ts';
import { failure, type Item, type Member } from './items.ts';
import { LIBRARY } from './library/library.ts';
import { loadPictures } from './library/pictures.ts';
import type { FormulaSettings } from './portable.ts';
import { type Program, programOf } from './program.ts';
import { TextOrderCheck } from './text-order.ts';
import { toJson, type XmlAs } from './to-json.ts';
import { givenName } from './try-catch.ts';

export interface QueryOptions {
  readonly settings: FormulaSettings;
  readonly xml: XmlAs;
  /** In milliseconds since 1970. Default: the present. */
  readonly now?: number;
  /** Less than `MAX_MILLISECONDS`, where the step has less time left. */
  readonly milliseconds?: number;
}

/** How long a formula may take. */
const MAX_MILLISECONDS = 10_000;

/** Evaluates a formula over `values`, which holds its fields by name. Every error becomes a fault. */
export async function runQuery(
  query: FormulaQuery,
  values: Readonly<Record<string, Json>>,
  options: QueryOptions,
): Promise<Json> {
  const textOrder = query.undeclared === undefined ? undefined : new TextOrderCheck(query.undeclared);
  const evaluation = new Evaluation(options.settings, options.now ?? Date.now(), await loadPictures(), textOrder);
  const allowed = Math.ceil(Math.max(1, Math.min(options.milliseconds ?? Infinity, MAX_MILLISECONDS)));
  try {
    return within(allowed, () =>
      resultOf(query, run(programOf(query), query, values, evaluation), evaluation, options.xml),
    );
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw faultOf(error, evaluation);
    const reason = `The formula for ${query.label} did not end within ${allowed / 1000} s.`;
    throw new FaultError(allowed < MAX_MILLISECONDS ? 'Timeout' : 'Formula.Failed', reason);
  }
}

function resultOf({ as, label, taken }: FormulaQuery, items: readonly Item[], { boxes }: Evaluation, xml: XmlAs): Json {
  if (taken === 'text' || taken === 'html') {
    const text = textOf(toJson(items, boxes, undefined, 'text'));
    return taken === 'html' ? text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`) : text;
  }
  return convertValue(toJson(items, boxes, as, xml), as, label);
}

function run(
  program: Program,
  { types, taken }: FormulaQuery,
  values: Readonly<Record<string, Json>>,
  evaluation: Evaluation,
): Item[] {
  const fields = mapValues(types, (field, name) =>
    evaluation.boxes.box(name.replace(/.*\./, ''), own(values, name) ?? null, field),
  );
  const attempt = ([id]: Item[], given: Member[]): Item[] => {
    const { module = '()', codes = [] } = program.attempts[Number(id)] ?? {};
    const variables = Object.fromEntries(given.map((items, index) => [givenName(index), items]));
    try {
      return [0, ...execute(module, { ...fields, ...variables }, caller)];
    } catch (error) {
      const { fault } = faultOf(error, evaluation);
      const code = isObject(fault.detail) ? String(fault.detail.code) : 'FOER0000';
      const handler = codes.findIndex((names) => names.includes('*') || names.includes(code));
      if (handler < 0 || fault.code !== 'Formula.Failed') throw FaultError.of(fault);
      evaluation.thrown = undefined;
      return [handler + 1, `err:${code}`, fault.reason];
    }
  };
  const caller: CallContext = { evaluation, library: Object.assign(Object.create(LIBRARY), { '#attempt': attempt }) };
  const items = execute(program.main, fields, caller);
  return taken === 'truth' ? [evaluation.truth(items)] : items;
}

function faultOf(error: unknown, { thrown = error }: Evaluation): FaultError {
  if (thrown instanceof FaultError && thrown.fault.code !== 'Data.Invalid') return thrown;
  const { message } = thrown as Error;
  if (/^Maximum call stack/.test(message)) return failure('FOER0000', 'The formula calls itself too deeply.');
  const [, code = 'FOER0000', reason = message] = /\b([A-Z]{4}\d{4})\b[:,]? *(.*)/.exec(message) ?? [];
  return failure(code, reason || code);
}

const CALL = new Script('work()');
const sandbox = createContext({});

/** Only V8 can interrupt synchronous code, such as a regular expression that backtracks. */
function within<Result>(timeout: number, work: () => Result): Result {
  try {
    return CALL.runInContext(Object.assign(sandbox, { work }), { timeout });
  } finally {
    sandbox.work = undefined;
  }
}
