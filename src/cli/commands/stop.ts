import { reportRun } from '#host/runs/report.ts';
import { withRun } from '#host/runs/target.ts';
import { outcomeText } from '#host/runs/text.ts';
import { stopRun } from '#runs/stop.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage.argument('<run-id>', 'a Standard run that is in progress');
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
