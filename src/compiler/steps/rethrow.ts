import { z } from 'zod';
import { raise } from '../process/raise.ts';
import { defineStep } from './step.ts';

/** `rethrow`: raises again the fault that the `catch` around it has caught. */
export const rethrow = defineStep({
  schema: z.object({ rethrow: z.literal(true).describe('Inside a `catch`: raises the caught fault again.') }),
  label: () => 'Rethrow',
  givesUp: true,
  lower({ site }, context) {
    const { caught } = context;
    if (caught) return raise(context.frame.read(caught.fault), context, [...caught.codes]);
    site.reportKey('misplaced', { what: '"rethrow"', because: 'it belongs in the steps of a catch' });
  },
});
