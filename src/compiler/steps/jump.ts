import { z } from 'zod';
import { INTEGER } from '#model/fields.ts';
import { literal } from '#xquery/check/expression.ts';
import { chargeIterations } from '../process/cost.ts';
import { compare, increment, set } from '../process/frame.ts';
import { ownFault, raise } from '../process/raise.ts';
import { defineStep } from './step.ts';

/** `jump`: continues at a named step, before or after this one. */
export const jump = defineStep({
  schema: z.object({
    jump: z.string().describe('Continues at the step of this name.'),
    max: z
      .int()
      .min(1)
      .optional()
      .describe('How often one run may take this jump. One more time is the fault `Run.TooLong`.'),
  }),
  label: (keys) => `Jump to ${keys.jump}`,
  jumpsTo: (keys) => keys.jump,
  lower(step, context) {
    const { jump: name, max } = step.keys;
    const { flow, machine } = context;
    const place = context.jumpTargets.get(name);
    if (!place) {
      const site = step.site.at('jump');
      if (machine.stepNames.has(name)) return site.report('jump-across', { name });
      return site.report('unknown-name', { what: 'step', name, known: context.jumpTargets.keys() });
    }
    if (place.costBefore) chargeIterations(step, place.costBefore, max === undefined ? Infinity : max + 1, machine);
    const back = context.backJumps.find(({ jump }) => jump === step);
    if (back) flow.bind(context.internal, increment(back.counter));
    if (max === undefined) return flow.goTo(place.label);

    const taken = context.declare('jumps', INTEGER, literal(0));
    const tooOften = flow.label(step);
    flow.bind(context.internal, increment(taken));
    flow.guard(step, [compare(context.frame.read(taken), '>', max), tooOften]);
    flow.aside(tooOften, () => {
      // If the fault is caught, the guard must not fire for a run that reaches it without this jump.
      flow.bind(context.internal, set(taken, literal(max)));
      raise(
        ownFault('Run.TooLong', `The jump to "${name}" was taken ${max} times, which is its max.`, context),
        context,
      );
    });
    flow.goTo(place.label);
  },
});
