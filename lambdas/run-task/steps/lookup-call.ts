import { FaultError } from '../../runtime/model/fault.ts';
import type { StepKeys } from '../../runtime/model/mapping-steps.ts';
import { convert, withOffset } from '../../runtime/model/transform/convert.ts';
import { TEXT } from '../../runtime/model/transform/types.ts';
import { lowerArguments, parseArguments } from '../engine/arguments.ts';
import type { TextRow } from '../engine/duck.ts';
import { store } from '../engine/execute.ts';
import { rowFailure } from '../engine/failure.ts';
import { Formulas } from '../engine/formulas.ts';
import { intake } from '../engine/intake.ts';
import { textOf } from '../engine/json-text.ts';
import { type Rows, roomy } from '../engine/rows.ts';
import type { Work } from '../work.ts';

type CallLookup = Extract<StepKeys['lookup'], { call: unknown }>;

/** Asks an action once for each distinct input, several at a time, and adds its outputs to the rows with that input. */
export async function lookUpByCall(
  { call, adds, concurrency, harmless }: CallLookup,
  given: Rows,
  work: Work,
): Promise<Rows> {
  const { duck, ledger } = work;
  const inputs = new Formulas(work, given);
  const input = inputs.stage(lowerArguments(call.with, (formula) => withOffset(inputs.lower(formula)))).sql;
  const rows = await store(work, await inputs.finish());
  const service = await work.connections.service(call.connection);
  const counts = ledger.lookup(work.step);
  let asked = 0;

  async function ask([json = '{}', origin, count]: TextRow, signal: AbortSignal): Promise<TextRow> {
    const values = parseArguments(json);
    // As in a lookup of a table, a key that is NULL matches nothing.
    const blank = Object.entries(call.with)
      .filter(([, each]) => 'formula' in each)
      .map(([name]) => values[name] === null);
    if ((blank.length > 0 && !blank.includes(false)) || (work.sample !== undefined && !harmless)) return [json];
    try {
      const { output } = await service.call(call.action, values, { signal, runId: work.connections.stageOf });
      counts.hits += Number(count);
      return [json, ...adds.map((field) => textOf(output[field.output], field.type.kind === 'json'))];
    } catch (error) {
      if (!(error instanceof FaultError) || signal.aborted) throw error;
      if (error.fault.code !== 'Http.404')
        throw await rowFailure(work.origins, work.step, origin, `${error.fault.code}: ${error.fault.reason}`);
      counts.misses += Number(count);
      return [json];
    } finally {
      ledger.doing = `${work.step}, call ${++asked}`;
    }
  }

  async function* answers(): AsyncIterable<TextRow[]> {
    const distinct = `SELECT ${input}, min(${rows.origin})::VARCHAR, count(*)::VARCHAR FROM (${rows.sql}) GROUP BY 1 ORDER BY min(${rows.order})`;
    for await (const batch of duck.stream(distinct)) yield await mapAtOnce(batch, concurrency, work.signal, ask);
  }

  const key = duck.name();
  const outputs = adds.map((field) => ({ ...field, sql: duck.name() }));
  const answered = await intake(duck, [key, ...outputs.map(({ sql }) => sql)], answers());
  const joined = {
    ...rows,
    sql: `SELECT * FROM (${rows.sql}) LEFT JOIN (${answered}) ON ${input} = ${key}`,
    sorted: false,
    scratch: outputs.map(({ sql }) => sql),
  };
  const typed = new Formulas(work, joined);
  for (const { name, sql, type } of outputs) typed.set(name, convert({ sql, type: TEXT, label: name }, roomy(type)));
  return typed.finish();
}

/** The first failure stops the others, and is raised once they have ended. */
async function mapAtOnce<Item, Result>(
  items: readonly Item[],
  concurrency: number,
  outer: AbortSignal,
  map: (item: Item, signal: AbortSignal) => Promise<Result>,
): Promise<Result[]> {
  const stop = new AbortController();
  const results: Result[] = [];
  const waiting = items.entries();
  async function worker(): Promise<void> {
    const signal = AbortSignal.any([outer, stop.signal]);
    for (const [index, item] of waiting) {
      signal.throwIfAborted();
      results[index] = await map(item, signal);
    }
  }
  await Promise.all(Array.from({ length: concurrency }, () => worker().catch((error: unknown) => stop.abort(error))));
  stop.signal.throwIfAborted();
  return results;
}
