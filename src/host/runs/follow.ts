import type { Outcome } from '#model/command.ts';
import { isDeployed } from '#model/manifest.ts';
import { runKey } from '#runs/record.ts';
import type { Run } from '#runs/run.ts';
import { Sealer } from '#runs/sealing.ts';
import { settleRun } from '#runs/settle.ts';
import { stopRun } from '#runs/stop.ts';
import { reportRun } from './report.ts';
import type { RunTarget } from './target.ts';
import { outcomeText } from './text.ts';

/** No progress message is printed for a run that ends sooner than this. */
const QUIET_MS = 2000;

/** How often the execution itself is asked, in case the event of its end was lost. */
const SETTLE_MS = 60_000;

/**
 * Waits for a run and its follow-up runs to end, and reports the outcome. `opensOutput`: its JSON has secret outputs.
 */
export async function followRun(target: RunTarget, started: Run, opensOutput = false): Promise<Outcome> {
  const { platform, build } = target;
  const deployed = isDeployed(build.manifest);
  const key = runKey(started.runId);
  const hasEnded = ({ status }: Run): boolean => status !== 'RUNNING';
  // Otherwise the next `serve` would resume a local run.
  const stop = (): void => void stopRun(platform, started).catch((error: Error) => console.error(error.message));
  const notice = setTimeout(() => {
    const doing = started.queued ? `is queued behind other runs of ${started.name}` : 'is running';
    console.error(`Run ${started.runId} ${doing}. Ctrl-C ${deployed ? 'leaves it running' : 'stops it'}.`);
  }, QUIET_MS);
  if (!deployed) process.once('SIGINT', stop);

  let run = started;
  try {
    while (!hasEnded(run)) {
      run = (await platform.table.watch(key, hasEnded, SETTLE_MS))?.value ?? (await settleRun(platform, run));
    }
  } finally {
    clearTimeout(notice);
    process.off('SIGINT', stop);
  }
  const waiting = setTimeout(() => console.error('Waiting for the runs that it has started.'), QUIET_MS);
  await target.aftermath(run).finally(() => clearTimeout(waiting));
  const report = reportRun(build, (await platform.table.get<Run>(key))?.value ?? run);
  const json =
    opensOutput && report.output
      ? { ...report, output: await new Sealer(platform.secrets).open(report.output) }
      : report;
  return { json, text: outcomeText(report), failed: report.status !== 'SUCCESS' };
}
