import type { Readable } from 'node:stream';
import type { MapState } from '#model/asl.ts';
import { messageOf } from '#model/fault.ts';
import { isObject, type Json } from '#model/json.ts';
import { StateFailure } from './failure.ts';
import type { StateRun } from './state-run.ts';

/** The most that AWS reads as one item, before `ItemSelector` makes it smaller. */
const ITEM_LENGTH = 8 * 1024 * 1024;

/** A Map's `Items`, or else its input. An object's items are its entries. */
export async function listedItems(state: MapState, step: StateRun): Promise<Json[]> {
  const given = await step.value(state, 'Items');
  const items = given === undefined ? step.visit.input : given;
  if (Array.isArray(items)) return items;
  if (isObject(items)) return Object.entries(items).map(([Key, Value]) => ({ Key, Value }));
  if (given !== undefined) throw step.wrongType(state, 'Items', 'array', items);
  throw step.evaluationFailure(`Map state input must be an array but was: ${JSON.stringify(items)}`);
}

/** The input of an iteration. */
export async function selectItem(state: MapState, step: StateRun, item: Json, index: number): Promise<Json> {
  const selected = await step.value(state, 'ItemSelector', {
    context: { Map: { Item: { Index: index, Value: item } } },
  });
  const input = selected === undefined ? item : selected;
  step.checkSize(input, 'gave an iteration an input');
  return input;
}

/** The items of an object in S3, read as they are needed. */
export async function* readItems(step: StateRun, location: Json): AsyncGenerator<Json> {
  const { services, clock } = step.execution.runtime;
  const { Bucket, Key } = isObject(location) ? location : {};
  let content: Readable | undefined;
  try {
    content = await services.readObject(String(Bucket), String(Key));
    const batches = jsonLines(content.setEncoding('utf8'));
    for (;;) {
      const { done, value } = await clock.hold(() => batches.next());
      if (done) return;
      yield* value;
    }
  } catch (error) {
    throw new StateFailure('States.ItemReaderFailed', messageOf(error));
  } finally {
    content?.destroy();
  }
}

async function* jsonLines(chunks: AsyncIterable<string>): AsyncGenerator<Json[]> {
  const parse = (lines: string[]): Json[] => lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
  let rest = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (rest.length > ITEM_LENGTH) throw new Error('An item is larger than 8 MB.');
    yield parse(lines);
  }
  yield parse([rest]);
}
