import { InvalidArgumentError } from 'commander';
import { reportDetails, reportRun } from '#host/runs/report.ts';
import { findRunnable, type RunTarget, withRun, withTarget } from '#host/runs/target.ts';
import { detailsText, listText } from '#host/runs/text.ts';
import { CommandError, type Outcome } from '#model/command.ts';
import { isDeployed } from '#model/manifest.ts';
import { SCALARS } from '#model/scalars.ts';
import { DAY_MS } from '#model/time.ts';
import { listRuns, type RunFilter } from '#runs/record.ts';
import { RUN_STATUSES, type Run, type RunStatus } from '#runs/run.ts';
import { isRunId } from '#runs/run-id.ts';
import { settleRun } from '#runs/settle.ts';
import type { Command } from '../command.ts';
import { wholeNumber } from '../command.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

export default {
  usage(usage) {
    usage
      .argument('[run-id]', 'show this run, with its steps')
      .option('--as-test', 'print the run as a kind: test')
      .option('--name <name>', 'only the runs of this process or task')
      .option('--status <status>', `only those that are ${RUN_STATUSES.join(', ')}`, parseStatus)
      .option('--since <time>', 'started since 2027-01-31, 2027-01-31T06:00 (UTC), or 2h ago (s, m, h, d)', parseTime)
      .option('--until <time>', 'started before that time', parseTime)
      .option('--before <run-id>', 'older than this run, for the next page', parseRunId)
      .option('--limit <count>', 'how many to list, newest first', wholeNumber(1, 10_000), 50);
  },
  run([runId], options) {
    if (options.asTest && runId === undefined) throw new CommandError('--as-test needs the id of a run.', 2);
    const where = { ...options, lenient: !options.asTest };
    if (runId === undefined) return withTarget(where, (target) => list(target, options));
    return withRun(where, runId, (target, run) =>
      options.asTest ? showAsTest(target, run, options.project) : show(target, run),
    );
  },
} satisfies Command<RunFilter & { readonly asTest?: boolean }>;

async function list({ build, platform }: RunTarget, filter: RunFilter): Promise<Outcome> {
  const { table } = platform;
  // The runs of a process outlive its definition.
  const isKnown = filter.name === undefined || (await listRuns(table, { name: filter.name, limit: 1 })).length > 0;
  const name = isKnown ? filter.name : findRunnable(build.manifest, filter.name).name;
  const runs = (await listRuns(table, { ...filter, name })).map((run) => reportRun(build, run));
  const more = runs.length === filter.limit ? `\n\nFor older runs, add --before ${runs.at(-1)?.runId}` : '';
  return { json: runs, text: runs.length > 0 ? listText(runs) + more : 'No runs.' };
}

async function show(target: RunTarget, found: Run): Promise<Outcome> {
  const { build, platform } = target;
  // Locally, `serve` settles runs, since it stays up long enough to start whatever follows.
  const run = isDeployed(build.manifest) ? await settleRun(platform, found) : found;
  const details = await reportDetails(build, platform, run);
  return { json: details, text: detailsText(details) };
}

async function showAsTest(target: RunTarget, run: Run, project: string): Promise<Outcome> {
  const { asTest } = await import('#testing/as-test.ts');
  const draft = await asTest(target, run, project);
  if (!draft.passes)
    console.error('The test does not pass with the definitions as they are now. Its first lines say why.');
  return { json: draft, text: draft.yaml, failed: !draft.passes };
}

function parseStatus(text: string): RunStatus {
  const status = RUN_STATUSES.find((each) => each === text.toUpperCase());
  if (status) return status;
  throw new InvalidArgumentError(`Choose from ${RUN_STATUSES.join(', ')}.`);
}

function parseTime(text: string): Date {
  const [, count, unit = ''] = /^(\d{1,6}) ?([smhd])$/.exec(text) ?? [];
  if (count) return new Date(Date.now() - Number(count) * (UNIT_MS[unit] ?? 0));
  const time = SCALARS.datetime.read(text);
  if (typeof time === 'string') return new Date(/(Z|[+-]\d\d:\d\d)$/.test(time) ? time : `${time}Z`);
  throw new InvalidArgumentError('Write a time as 2027-01-31 or 2027-01-31T06:00, or an age as 30m, 2h or 7d.');
}

function parseRunId(text: string): string {
  if (isRunId(text)) return text;
  throw new InvalidArgumentError('It is not the id of a run.');
}
