import { z } from 'zod';
import type { Context } from '../process/context.ts';
import { control } from '../process/invoke.ts';
import { httpStatus } from '../process/status.ts';
import { defineStep } from './step.ts';

const STATUS = httpStatus(200, 200);

/** `reply`: answers the caller now, with the output so far, and continues. */
export const reply = defineStep({
  schema: z.object({
    reply: z
      .strictObject({ status: STATUS.schema.describe("The answer's HTTP status.") })
      .describe('Answers the caller now with the output so far, and continues.'),
  }),
  label: () => 'Reply',
  isSingleState: true,
  lower({ keys, site }, context) {
    const because = whyNot(context);
    if (because) return site.reportKey('misplaced', { what: '"reply"', because });
    context.machine.needStandard('it goes on after its reply', site);
    const status = STATUS.compile(keys.reply.status, site.at('reply', 'status'), context);
    const payload = { status, output: context.group('output') };
    control(context, 'reply', { payload, repeatable: true });
  },
});

function whyNot({ process, machine, frame }: Context): string | undefined {
  if (process.kind === 'taskflow') return 'a taskflow has answered before its first step';
  if (machine.afterFailure) return 'the run has ended before onFailure begins';
  return frame.isolated
    ? 'a run answers once, not in each iteration of a concurrent loop. Reply before or after it'
    : undefined;
}
