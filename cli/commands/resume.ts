import { resumeRun } from '../../lambdas/runtime/runs/resume.ts';
import { settleRun } from '../../lambdas/runtime/runs/settle.ts';
import type { Command } from '../command.ts';
import { followRun } from '../runs/follow.ts';
import { withRun } from '../runs/target.ts';

export default {
  usage(usage) {
    usage.argument('<run-id>', 'a Standard run that has failed');
  },
  run([runId = ''], options) {
    return withRun(options, runId, async (target, found) => {
      const run = await settleRun(target.platform, found);
      return followRun(target, await resumeRun(target.platform, run));
    });
  },
} satisfies Command;
