import { isDeepStrictEqual } from 'node:util';
import { keepsState } from '#model/plan.ts';
import { newRunId } from '#model/run-id.ts';
import { readRun } from '#runs/record.ts';
import type { TaskRequest } from '../open-work.ts';
import { readCalls } from './call-log.ts';
import { recoverCommit } from './commit.ts';
import { TaskProgress, type Unfinished, type UnitRecord, unfinishedKey } from './progress.ts';

export interface Start {
  readonly progress: TaskProgress;
  /** The parts into which the run that is taken over had split the task. */
  readonly parts?: Unfinished['parts'];
}

/** The note by which a later attempt at the same visit finds the progress. */
const NOTE = 'progress';

/**
 * Finishes the commits that dead or failed runs of the task have left halfway. Then it gives the progress to go on
 * with: this visit's own, that of an earlier run whose effects must not be repeated, or a new one.
 */
export async function start(request: TaskRequest): Promise<Start> {
  const { platform, plan, attempt, part } = request;
  if (part?.progress !== undefined) return { progress: new TaskProgress(request, part.progress, async () => {}) };
  // A part that 0.2.0 split off knows nothing of the others.
  if (part) return { progress: progressOf(request, attempt.journal.visit) };

  const { given } = attempt;
  const id = attempt.journal.read<string>(NOTE);
  const own = id === undefined ? undefined : progressOf(request, id);
  const goesOn = own && (await hasEffects(own));
  const { partition } = unfinishedKey(plan.name);
  let taken: Start | undefined = goesOn ? { progress: own } : undefined;

  for (const { value: earlier } of await platform.table.query<Unfinished>(partition)) {
    if (goesOn && earlier.id === own.id) continue;
    const progress = new TaskProgress(request, earlier.id, async () => {});
    const units = await settle(request, progress, earlier);
    if (!units) continue;
    const verdict = await judge(progress, earlier, units, { isSame: earlier.given === given, isTaken: !!taken });
    if (verdict === 'close') await progress.close();
    if (verdict === 'take over')
      taken = { progress: progressOf(request, earlier.id, earlier.parts), parts: earlier.parts };
  }
  if (taken && !goesOn) await taken.progress.open();
  return taken ?? { progress: progressOf(request, newRunId()) };
}

export function progressOf(request: TaskRequest, id: string, parts?: Unfinished['parts']): TaskProgress {
  const { platform, plan, runId, attempt, part } = request;
  const { given } = attempt;
  return new TaskProgress(request, id, async () => {
    await attempt.journal.write(NOTE, id);
    const unfinished: Unfinished = { format: 1, id, runId, given, parts };
    if (!part) await platform.table.put(unfinishedKey(plan.name, id), unfinished);
  });
}

/** After a failure that has left nothing behind, so that no later attempt or run takes it for begun. */
export async function forgetIfEmpty(progress: TaskProgress): Promise<void> {
  const { journal } = progress.request.attempt;
  if (journal.read(NOTE) !== progress.id || (await hasEffects(progress))) return;
  await progress.close();
  await journal.write(NOTE, undefined);
}

async function hasEffects(progress: TaskProgress): Promise<boolean> {
  const units = await progress.units();
  return units.some(({ commit, done }) => commit ?? done) || hasOpenCalls(progress, units);
}

async function hasOpenCalls(progress: TaskProgress, units: readonly UnitRecord[]): Promise<boolean> {
  for (const unit of units) if (!unit.done && (await readCalls(progress, unit)).standing.length > 0) return true;
  return false;
}

/** Its units, with no commit left halfway. Undefined if its run is still at work, or has finished it. */
async function settle(
  request: TaskRequest,
  progress: TaskProgress,
  earlier: Unfinished,
): Promise<UnitRecord[] | undefined> {
  const { table } = request.platform;
  // Tasks that keep state take turns, so such a holder is dead, and only its lease has yet to lapse.
  if (!keepsState(request.plan) && (await readRun(table, earlier.runId))?.status === 'RUNNING') {
    const units = await progress.units();
    for (const unit of units) if (await progress.isHeld(unit)) return undefined;
    // Nobody holds a task before its first record, nor between its parts.
    if (units.length === 0 || (earlier.parts && units.every(({ done }) => done))) return undefined;
    // A holder that has finished since these were read is not alive either.
    if (!isDeepStrictEqual(units, await progress.units())) return undefined;
  }
  // A part or a branch goes on for a while after its run has failed, and is waited for.
  for (const { name } of (await progress.units()).filter(({ done }) => !done)) {
    const unit = await progress.unit(name);
    if (!unit.record.commit) continue;
    await recoverCommit(unit);
    const finished = `${name}: finished the commit that run ${earlier.runId} had begun.`;
    if (unit.record.done) request.platform.log.info(finished, { runId: request.runId });
  }
  return (await table.get(unfinishedKey(request.plan.name, earlier.id))) && progress.units();
}

async function judge(
  progress: TaskProgress,
  earlier: Unfinished,
  units: readonly UnitRecord[],
  { isSame, isTaken }: { readonly isSame: boolean; readonly isTaken: boolean },
): Promise<'close' | 'take over' | 'leave'> {
  const { plan, attempt } = progress.request;
  // Taking over a workflow would pass over its other sessions too, which only the user can want.
  const doubled = units.filter(
    ({ done }) => done && (done.rerun === 'doubles' || (plan.workflow && done.rerun === 'overwrites')),
  );
  const called = await hasOpenCalls(progress, units);
  // The watermark has not moved, so this run reads the rows that those calls were for.
  const readsThemAgain = called && keepsState(plan) && !plan.workflow;
  if (doubled.length === 0 && !called)
    return isSame && !isTaken && units.some(({ done }) => done?.rerun === 'overwrites') ? 'take over' : 'close';
  if (isTaken || !(isSame || readsThemAgain)) return 'leave';
  if (readsThemAgain) return 'take over';

  const names = doubled.slice(0, 10).map(({ name }) => name);
  const did = [
    ...(names.length > 0 ? [`wrote the rows of ${names.join(', ')}${doubled.length > names.length ? ', …' : ''}`] : []),
    ...(called ? ['made calls that change something'] : []),
  ];
  const doubt = `Run ${earlier.runId} did not finish ${plan.name}, but ${did.join(' and ')}. If this run has the same data, skip that; if it has new data, repeat it.`;
  return (await attempt.decide(earlier.id, doubt)) === 'skip' ? 'take over' : 'close';
}
