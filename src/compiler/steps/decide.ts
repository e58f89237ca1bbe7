import { z } from 'zod';
import { value } from '#loader/schemas.ts';
import { defineStep, steps } from './step.ts';

const branch = z.union([
  z.strictObject({
    when: value.describe('The condition: a formula.'),
    steps: steps.describe('What to do if it holds.'),
  }),
  z.strictObject({ otherwise: steps.describe('What to do if no condition holds.') }),
]);

/** `decide`: takes the first branch whose condition holds. A later condition is not even evaluated. */
export const decide = defineStep({
  schema: z.object({ decide: z.array(branch).min(1).describe('Takes the first branch whose condition holds.') }),
  label: () => 'Decide',
  blocks: (keys) => keys.decide.map((each, index) => ['decide', index, 'when' in each ? 'steps' : 'otherwise']),
  lower(step, context) {
    const { flow, machine } = context;
    const done = flow.label(step);
    const before = machine.cost;
    let costliest = before;
    step.keys.decide.forEach((each, index, all) => {
      const site = step.site.at('decide', index);
      const taken = flow.label(step);
      if ('when' in each) context.branch(context.condition(each.when, site.at('when')), taken);
      else if (index === all.length - 1) flow.goTo(taken);
      else site.at('otherwise').reportKey('misplaced', { what: '"otherwise"', because: 'it is the last branch' });
      const decided = machine.cost;
      flow.aside(taken, () => {
        context.lower(step.blocks[index] ?? []);
        flow.goTo(done);
      });
      costliest = costliest.max(machine.cost);
      machine.cost = decided;
    });
    machine.cost = costliest;
    flow.place(done);
  },
});
