import { RESOURCES } from '#model/asl.ts';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { INTEGER, listOf, TEXT } from '#model/fields.ts';
import { around, type Expression, literal, record } from '#xquery/check/expression.ts';
import type { Label } from '../../asl/flow.ts';
import { ITEM_INDEX } from '../../asl/inline-map.ts';
import type { Context } from '../../process/context.ts';
import { Cost } from '../../process/cost.ts';
import { counting, watchCompensation } from '../../process/effect.ts';
import { compare, executionInput, Frame, increment, set, type Variable } from '../../process/frame.ts';
import { control, unlessResumed } from '../../process/invoke.ts';
import { ownFault, raise } from '../../process/raise.ts';
import { storeResult } from '../../process/store.ts';
import { addWork } from '../../process/work.ts';
import { lowerIsolatedIteration } from './concurrent.ts';
import { guardIterations, type Loop } from './iteration.ts';
import { itemOf, type LoopSource, spool } from './spool.ts';

/**
 * Rows of any number: a function spools them to the stage, and a Distributed Map gives each iteration its own
 * execution.
 */
export function loopOverSource(loop: Loop, from: LoopSource, context: Context): void {
  const { machine, flow } = context;
  const { batch, concurrency, collect, into } = loop.keys;
  machine.needStandard('it loops over a file or a query', loop.site);
  const name = machine.stateNames.claim(loop);
  const spooled = spool(loop, from, context);
  const part = (key: string): Expression => around([spooled], `${spooled.code}.${key}`, TEXT);

  const restarts = context.declare('restarts', INTEGER, literal(0));
  const isGuarded = context.handlers.length + context.outerHandlers.length > 0;
  const compensates = watchCompensation(context);
  const before = machine.cost;
  machine.cost = new Cost();
  const frame = new Frame(loop, context.frame, 'distributed');
  const row = itemOf(from, loop, context);
  const item = executionInput(['item'], batch === undefined ? row : listOf(row));
  const { inner, collected, indexed } = lowerIsolatedIteration(
    loop,
    frame,
    isGuarded ? counting(context, 'pass', restarts) : context,
    {
      item,
      take: (held, index, indexed) => [
        set(held, item),
        ...(indexed ? [set(index, executionInput(['index'], INTEGER))] : []),
      ],
    },
  );
  machine.cost = before.plus(Infinity, 6);

  // Skip the Map when there are no rows, so that its reader never gets an empty file.
  const [start, done] = [flow.label(), flow.label()];
  flow.place(start);
  flow.bind(context.internal, set(collected, literal([])));
  guardIterations(loop, part('items'), context, [compare(part('items'), '=', 0), done]);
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
      // Standard iterations happen exactly once, and a resumed one goes on from its failed step.
      ItemProcessor: { ProcessorConfig: { Mode: 'DISTRIBUTED', ExecutionType: 'STANDARD' }, ...inner.flow },
      // Without a writer, even empty results would add up to more than a state holds.
      ...(collect === undefined && {
        ResultWriter: { Resource: RESOURCES.writeResults, Arguments: { Bucket, Prefix } },
      }),
    }),
    inner: [inner],
    raises: [ITERATION_FAILED],
    // In a finished iteration, a catch may have undone or replaced a step that a second run of it would rely on.
    onIterationFault: (raises) => iterationFault(raises, compensates() ? undefined : { start, restarts }, context),
    results: [set(collected, around([], '$states.result', collected.type))],
  });
  flow.place(done);
  storeResult(into, context.frame.read(collected), context);
}

/**
 * A Distributed Map does not report why its iteration failed, so a function looks the fault up and raises it for the
 * handlers. If none handles it, a resumed run restarts at that function, not at the Map. With `restart` it then reruns
 * the Map, and the journal stops the iterations from repeating their finished effects.
 */
function iterationFault(
  raises: readonly string[],
  restart: { readonly start: Label; readonly restarts: Variable } | undefined,
  context: Context,
): Label {
  const { flow } = context;
  const label = flow.label();
  const own = context.part('fault').with({ deadlines: [] });
  flow.aside(label, () => {
    const execution = around([], '$states.context.Execution.Id', TEXT);
    control(own, 'raiseRoundFault', {
      payload: { execution: restart ? unlessResumed(execution, context) : execution },
      raises,
    });
    if (!restart) return raise(ownFault('Platform.Failed', 'The fault of an iteration was not found.', own), context);
    flow.bind(context.internal, increment(restart.restarts));
    flow.goTo(restart.start);
  });
  return label;
}
