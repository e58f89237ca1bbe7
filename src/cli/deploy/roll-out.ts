import { withoutSeeds } from '#model/connection.ts';
import type { Build } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import type { Table } from '#platform/table.ts';
import { listRuns } from '#runs/record.ts';
import type { Run } from '#runs/run.ts';
import { withEarlierResources, withFieldsOf } from './carry.ts';
import type { Release, ReleaseHistory } from './history.ts';

interface DeployTarget {
  readonly history: ReleaseHistory;
  /** Updates the stacks to this build, and returns the API's URL. */
  apply(build: Build, why: string): Promise<string>;
  runsGoing(): Promise<Run[]>;
}

/** How far this machine's clock may be from AWS's. */
const SKEW_MS = 300_000;

/**
 * Deploys in up to three passes, so that runs in flight can finish. First the live build gets the resources that the
 * new one needs. Then the new build goes live, with the removed resources still in place. Last, those are deleted
 * unless a run still needs them. `waitingFor` lists such runs.
 */
export async function rollOut(given: Build, account: DeployTarget): Promise<{ url: string; waitingFor: Run[] }> {
  const { history } = account;
  const build: Build = { manifest: withoutSeeds(given.manifest), machines: given.machines, plans: given.plans };
  const release: Release = { build, from: new Date().toISOString() };
  const { needed: before } = await neededReleases(await history.read(), build, account);
  // Until the first deploy there is no bucket to write to.
  if (before.length > 0) await history.write([...before, release]);

  const last = before.findLast(({ live }) => live)?.build ?? build;
  if (startsNewMachines(last, build) || !isSame(withFieldsOf(last, build), last)) {
    const present = withFieldsOf(carry(last, before), build);
    await account.apply({ ...present, machines: { ...build.machines, ...present.machines } }, 'Preparing');
  }
  const whole = withFieldsOf(carry(build, before), last);
  const url = await account.apply(whole, 'Deploying');

  const until = new Date().toISOString();
  const replaced = before.map((each) => ({ until, ...each }));
  await history.write([...replaced, { ...release, live: true }]);
  const { needed, going } = await neededReleases(replaced, build, account);
  const rest = carry(build, needed);
  if (!isSame(rest, whole)) await account.apply(rest, 'Removing what is no longer used');
  await history.write([...needed, { ...release, live: true }]);

  const kept = needed.filter((each) => !isSame(carry(build, [each]), build));
  return { url, waitingFor: going.filter((run) => kept.some((each) => belongsTo(run, each, build))) };
}

function carry(build: Build, releases: readonly Release[]): Build {
  const earlier = releases.map((each) => each.build);
  return withEarlierResources(build, earlier);
}

/** The releases that can still start runs, or that have runs in progress. */
async function neededReleases(
  releases: Release[],
  build: Build,
  account: DeployTarget,
): Promise<{ needed: Release[]; going: Run[] }> {
  const going = releases.some(({ until }) => until) ? await account.runsGoing() : [];
  return { needed: releases.filter((each) => !each.until || going.some((run) => belongsTo(run, each, build))), going };
}

/** Whether a step or topic, which is updated before the new machines exist, could start one of them too early. */
function startsNewMachines(old: Build, { manifest }: Build): boolean {
  const isNew = (machine?: string): boolean => machine !== undefined && !Object.hasOwn(old.machines, machine);
  const processes = Object.values(manifest.processes).filter(
    ({ name, triggers }) => own(old.manifest.processes, name) || triggers.some(({ kind }) => kind === 'topic'),
  );
  const tasks = Object.values(manifest.tasks).filter(({ name }) => own(old.manifest.tasks, name));
  return (
    processes.some(({ machine, onFailure }) => isNew(machine) || isNew(onFailure)) ||
    tasks.some(({ machine }) => isNew(machine))
  );
}

function belongsTo({ machine, startTime }: Run, { build, from, until }: Release, now: Build): boolean {
  if (!Object.hasOwn(build.machines, machine)) return false;
  const started = Date.parse(startTime);
  const inItsTime = started >= Date.parse(from) - SKEW_MS && (!until || started <= Date.parse(until) + SKEW_MS);
  // An old run may start a child on an old machine at any time.
  return inItsTime || !Object.hasOwn(now.machines, machine);
}

function isSame(one: Build, other: Build): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

const PAGE = 500;

/** Every run whose stored status is RUNNING. */
export async function runsGoing(table: Table): Promise<Run[]> {
  const runs: Run[] = [];
  for (;;) {
    const page = await listRuns(table, { status: 'RUNNING', before: runs.at(-1)?.runId, limit: PAGE });
    if (page.length === 0) return runs;
    runs.push(...page);
  }
}

/** The first few runs, for a message. */
export function describeRuns(runs: readonly Run[]): string {
  const named = runs.slice(0, 5).map(({ runId, name }) => `  ${runId}  ${name}`);
  return [...named, ...(runs.length > named.length ? [`  and ${runs.length - named.length} more`] : [])].join('\n');
}
