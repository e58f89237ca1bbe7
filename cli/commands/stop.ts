import { stopRun } from '../../lambdas/runtime/runs/stop.ts';
import type { Command } from '../command.ts';
import { reportRun } from '../runs/report.ts';
import { withRun } from '../runs/target.ts';
import { outcomeText } from '../runs/text.ts';

export default {
  usage(usage) {
    usage.argument('<run-id>', 'a Standard run that is going');
  },
  run([runId = ''], options) {
    return withRun({ ...options, lenient: true }, runId, async (target, found) => {
      const run = await stopRun(target.platform, found);
      await target.aftermath(run);
      const report = reportRun(target.build, run);
      return { json: report, text: outcomeText(report), failed: run.status !== 'STOPPED' };
    });
  },
} satisfies Command;
