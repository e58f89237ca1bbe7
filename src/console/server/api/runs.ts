import { z } from 'zod';
import { type RunStepReport, reportDetails } from '#host/runs/report.ts';
import { findRun } from '#host/runs/target.ts';
import { CommandError } from '#model/command.ts';
import { onFailureOf } from '#runs/on-failure.ts';
import { listRuns, readRun } from '#runs/record.ts';
import { RUN_STATUSES } from '#runs/run.ts';
import { settleRun } from '#runs/settle.ts';
import { type RunRow, runRowOf } from '../../monitor/run-row.ts';
import { type RunView, viewRun } from '../../monitor/run-view.ts';
import { defineRuntimeCall } from '../runtime.ts';
import { ofRun } from '../workspace.ts';

const PAGE = 50;

const moment = z.iso.datetime().transform((text) => new Date(text));

export const runs = defineRuntimeCall(
  z.object({
    name: z.string().optional(),
    status: z.enum(RUN_STATUSES).optional(),
    since: moment.optional(),
    until: moment.optional(),
    before: z.string().optional(),
  }),
  async (filter, runtime): Promise<{ rows: RunRow[]; more: boolean }> => {
    const found = await listRuns(runtime.platform.table, { ...filter, limit: PAGE + 1 });
    return { rows: found.slice(0, PAGE).map((run) => runRowOf(runtime, run)), more: found.length > PAGE };
  },
);

/** Cheap enough to call on every change. The history needs rereading only while `moving`, or when `stamp` changes. */
export const runPulse = defineRuntimeCall(
  ofRun,
  async ({ runId }, runtime): Promise<{ moving: boolean; stamp: string }> => {
    const run = await readRun(runtime.platform.table, runId.toLowerCase());
    if (!run) throw new CommandError(`There is no such run in ${runtime.build.manifest.environment.name}.`);
    const moving = run.status === 'RUNNING' || (onFailureOf(runtime.platform, run) !== undefined && !run.onFailure);
    return { moving, stamp: `${run.status} ${run.resumes}` };
  },
);

export const run = defineRuntimeCall(
  ofRun.extend({ stamp: z.string().optional() }),
  async ({ runId }, runtime, { options }): Promise<RunView> => {
    const found = await findRun(runtime, runId);
    // Locally, `serve` itself settles a run whose end event was lost.
    return viewRun(runtime, runtime.local ? found : await settleRun(runtime.platform, found), options.project);
  },
);

/** What the run sent, received and set at these places in its history, whose `onFailure` steps come last. */
export const runVisits = defineRuntimeCall(
  ofRun.extend({ visits: z.array(z.int()).max(2) }),
  async ({ runId, visits }, runtime): Promise<RunStepReport[]> => {
    const { steps, onFailureSteps } = await reportDetails(
      runtime.build,
      runtime.platform,
      await findRun(runtime, runId),
    );
    const history = [...steps, ...onFailureSteps];
    const found = visits.flatMap((index) => history[index] ?? []);
    if (found.length === visits.length) return found;
    throw new CommandError('The history of this run no longer has that step.');
  },
);
