import { z } from 'zod';
import { BOOLEAN } from '#model/fields.ts';
import { around, literal, record } from '#xquery/check/expression.ts';
import type { Context } from '../process/context.ts';
import { Frame, type Slot, set } from '../process/frame.ts';
import { type FinishedFlow, lowerInner } from '../process/inner.ts';
import { assignedIn, slotNamed } from '../process/targets.ts';
import { addWork } from '../process/work.ts';
import { defineStep, type Step, steps, walk } from './step.ts';

const branch = z.strictObject({
  name: z.string().optional().describe('What it is for.'),
  steps: steps.describe('What it does.'),
});

/** `parallel`: runs branches concurrently. Each works on its own copies of the fields that it assigns. */
export const parallel = defineStep({
  schema: z.object({
    parallel: z.array(branch).min(1).describe('Runs branches side by side, and waits for them all.'),
  }),
  label: () => 'Parallel',
  blocks: (keys) => keys.parallel.map((_, index) => ['parallel', index, 'steps']),
  boundary: true,
  lower(step, context) {
    const { machine } = context;
    const name = machine.stateNames.claim(step);
    const taken = new Set<Slot>();
    const before = machine.cost;
    let longest = before;
    const branches = step.blocks.map((block) => {
      machine.cost = machine.cost.withSeconds(before.seconds);
      const slots = slotsAssigned(block, taken, context);
      const lowered = lowerBranch(block, slots, context);
      longest = longest.max(machine.cost);
      return { ...lowered, slots };
    });
    machine.cost = longest;

    const results = branches.flatMap(({ slots }, index) =>
      slots.map((slot, at) => set(slot, around([], `$states.result[${index}].f${at}`, slot.type), step.id)),
    );
    const ended = context.declare('ended', BOOLEAN);
    addWork(context, {
      name,
      inputs: {},
      state: () => ({ Type: 'Parallel', Branches: branches.map(({ inner }) => inner.flow) }),
      inner: branches.map(({ inner }) => inner),
      results: [...results, set(ended, around([], '(true in $states.result.ended)', BOOLEAN))],
    });
    if (context.finish && branches.some(({ ends }) => ends)) {
      context.flow.branch(context.internal, context.frame.read(ended), context.finish);
    }
  },
});

/** The fields around the step that a branch assigns, and that no branch before it has `taken`. */
function slotsAssigned(block: readonly Step[], taken: Set<Slot>, context: Context): Slot[] {
  const own = new Set<Slot>();
  for (const { name, site } of assignedIn(block)) {
    const slot = slotNamed(name, context);
    if (slot?.variable === undefined || slot.frame !== context.frame) continue;
    if (taken.has(slot) && !own.has(slot)) site.reportKey('parallel-conflict', { field: slot.name });
    own.add(slot);
    taken.add(slot);
  }
  return [...own];
}

/** A branch cannot leave the Parallel state. An `end` in it sets `ended`, for the flow outside to act on. */
function lowerBranch(block: readonly Step[], slots: Slot[], context: Context): { ends: boolean; inner: FinishedFlow } {
  const ends = context.finish !== undefined && [...walk(block)].some(({ kind }) => kind.endsRun);
  const inner = lowerInner(new Frame(context.step, context.frame, 'branch'), context, (inside) => {
    const { flow, frame, internal } = inside;
    const copies = slots.map((slot) => inside.copy(slot));
    const ended = inside.declare('ended', BOOLEAN, literal(true));
    const finish = ends ? flow.label() : undefined;
    inside.holding(copies).with({ finish }).lowerScope(block);
    flow.bind(internal, set(ended, literal(false)));
    if (finish) flow.place(finish);
    slots.forEach((slot, index) => {
      const { type, inferred, fromCaller } = copies[index] ?? slot;
      Object.assign(slot, { type, inferred, fromCaller });
    });
    const fields = Object.fromEntries(copies.map((copy, index) => [`f${index}`, frame.read(copy)]));
    return record({ ...fields, ...(ends && { ended: frame.read(ended) }) });
  });
  return { ends, inner };
}
