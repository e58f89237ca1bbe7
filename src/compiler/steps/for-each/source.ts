import { RESOURCES } from '#model/asl.ts';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { INTEGER, listOf, TEXT } from '#model/fields.ts';
import { around, type Expression, literal, record } from '#xquery/check/expression.ts';
import { ITEM_INDEX } from '../../asl/inline-map.ts';
import type { Context } from '../../process/context.ts';
import { Cost } from '../../process/cost.ts';
import { compare, executionInput, Frame, set } from '../../process/frame.ts';
import { storeResult } from '../../process/store.ts';
import { addWork } from '../../process/work.ts';
import { lowerIsolatedRound } from './concurrent.ts';
import { guardRounds, type Loop } from './round.ts';
import { itemOf, type Source, spool } from './spool.ts';

/** Rows of any number: a function spools them to the stage, and a Distributed Map gives each round its own execution. */
export function loopOverSource(loop: Loop, from: Source, context: Context): void {
  const { machine, flow } = context;
  const { batch, concurrency, collect, into } = loop.keys;
  machine.needStandard('it loops over a file or a query', loop.site);
  const name = machine.stateNames.claim(loop);
  const spooled = spool(loop, from, context);
  const part = (key: string): Expression => around([spooled], `${spooled.code}.${key}`, TEXT);

  const before = machine.cost;
  machine.cost = new Cost();
  const frame = new Frame(loop, context.frame, 'distributed');
  const row = itemOf(from, loop, context);
  const item = executionInput(['item'], batch === undefined ? row : listOf(row));
  const { inner, collected, indexed } = lowerIsolatedRound(loop, frame, context, {
    item,
    take: (held, index, indexed) => [
      set(held, item),
      ...(indexed ? [set(index, executionInput(['index'], INTEGER))] : []),
    ],
  });
  machine.cost = before.plus(Infinity, 6);

  // A reader is not asked to make sense of an empty file.
  const done = flow.label();
  flow.bind(context.backstage, set(collected, literal([])));
  guardRounds(loop, part('items'), context, [compare(part('items'), '=', 0), done]);
  addWork(context, {
    name,
    inputs: {
      Bucket: part('bucket'),
      Key: part('key'),
      Prefix: part('resultPrefix'),
      ItemSelector: record({
        item: around([], '$states.context.Map.Item.Value.item'),
        ...(indexed && { index: around([], ITEM_INDEX, INTEGER) }),
        outer: record(Object.fromEntries([...frame.handed].filter(([key]) => inner.reads.includes(key)))),
      }),
    },
    gate: 'Key',
    state: ({ Bucket = null, Key = null, Prefix = null, ItemSelector }) => ({
      Type: 'Map',
      ItemReader: { Resource: RESOURCES.readItems, ReaderConfig: { InputType: 'JSONL' }, Arguments: { Bucket, Key } },
      ItemSelector,
      MaxConcurrency: concurrency,
      // Standard rounds happen exactly once, and a resumed one goes on from its failed step.
      ItemProcessor: { ProcessorConfig: { Mode: 'DISTRIBUTED', ExecutionType: 'STANDARD' }, ...inner.flow },
      // Without a writer, even empty results would add up to more than a state holds.
      ...(collect === undefined && {
        ResultWriter: { Resource: RESOURCES.writeResults, Arguments: { Bucket, Prefix } },
      }),
    }),
    inner: [inner],
    raises: [ITERATION_FAILED],
    results: [set(collected, around([], '$states.result', collected.type))],
  });
  flow.place(done);
  storeResult(into, context.frame.read(collected), context);
}
