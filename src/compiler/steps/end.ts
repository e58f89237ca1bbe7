import { z } from 'zod';
import { defineStep } from './step.ts';

/** `end`: the run succeeds here, with the output so far. */
export const end = defineStep({
  schema: z.object({ end: z.literal(true).describe('Ends the run with success.') }),
  label: () => 'End',
  endsRun: true,
  lower({ site }, { flow, finish }) {
    if (finish) return flow.goTo(finish);
    site.reportKey('misplaced', {
      what: '"end"',
      because: 'it cannot end the run from a concurrent loop or a loop over a source. Decide after the loop, or throw',
    });
  },
});
