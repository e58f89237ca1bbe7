import { followRun } from '#host/runs/follow.ts';
import { withRun } from '#host/runs/target.ts';
import { CommandError } from '#model/command.ts';
import { chooseOutcome } from '#runs/journal/unknown-outcomes.ts';
import { resumeRun } from '#runs/resume.ts';
import { settleRun } from '#runs/settle.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage
      .argument('<run-id>', 'a Standard run that has failed, or whose command was killed')
      .argument('[step...]', 'the steps that --repeat or --skip is for (default: all whose outcome is unknown)')
      .option('--repeat', 'a step whose outcome is unknown was not done: do it again')
      .option('--skip', 'it was done: continue after it');
  },
  run([runId = '', ...steps], options) {
    const [choice, other] = (['repeat', 'skip'] as const).filter((each) => options[each]);
    if (other)
      throw new CommandError('Give either --repeat or --skip. To choose both, name the steps and resume twice.', 2);
    if (!choice && steps.length > 0) throw new CommandError('Steps are named for --repeat or --skip.', 2);
    return withRun(options, runId, async (target, found) => {
      const run = await settleRun(target.platform, found);
      if (!choice && target.orphans?.isOrphan(run)) {
        await target.orphans.takeOver(run);
        return followRun(target, run);
      }
      if (choice) await chooseOutcome(target.platform, run, choice, steps);
      return followRun(target, await resumeRun(target.platform, run));
    });
  },
} satisfies Command<{ readonly repeat?: boolean; readonly skip?: boolean }>;
