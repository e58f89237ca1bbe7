import { AsyncLocalStorage } from 'node:async_hooks';
import { onTestFinished, vi } from 'vitest';
import { ConnectionLease } from '#connections/database/lease.ts';
import { OpenSession } from '#connections/database/open-session.ts';
import * as job from '#lambdas/run-task/job.ts';
import { FaultError, UNKNOWN_OUTCOME } from '#model/fault.ts';
import { DiskStore } from '#platform/files/disk-store.ts';
import { FolderStore } from '#platform/local/folder-store.ts';
import { LocalTable } from '#platform/local/table.ts';
import { chooseOutcome } from '#runs/journal/unknown-outcomes.ts';
import { resumeRun } from '#runs/resume.ts';

const record = ({ partition, sort }) => `${partition.split('#')[0]} ${sort.replace(/[\w-]{20,}|[\d#]+/g, '').trim()}`;
const file = (name) => name.replace(/\.stepgate-.*\.part/, '(hidden)');
const lost = () => new FaultError('Database.Failed', 'The connection broke.', UNKNOWN_OUTCOME);
const full = () => new FaultError('File.Failed', 'The disk is full.');
const throttled = () => new Error('The table is throttled.');

/** All that a task does for good: the method, a label for one call of it, and what it fails with. */
const EFFECTS = [
  [LocalTable, 'put', (key) => `put ${record(key)}`, throttled],
  [LocalTable, 'delete', (key) => `delete ${record(key)}`, throttled],
  [ConnectionLease, 'commit', () => 'commit', lost],
  [OpenSession, 'procedure', () => 'procedure', lost],
  [DiskStore, 'write', (name) => `write ${file(name)}`, full],
  [FolderStore, 'adopt', (name) => `write ${file(name)}`, full],
  [DiskStore, 'move', (_, name) => `move ${name}`, full],
  [DiskStore, 'delete', (name) => `remove ${file(name)}`, full],
];

/** A dead task's turn lapses by itself. The tests do not wait for that. */
const LEFT_ALONE = /^(put|delete) (queue|log|run waits)/;

/**
 * Fails or kills the tasks of a host in this process at one of their effects or records. Give `invoke` to the host.
 * A task that is killed does nothing more for good, and its leases lapse at once.
 */
export function crashes() {
  const current = new AsyncLocalStorage();
  const state = { passed: [], plan: undefined, struck: undefined };

  for (const [owner, method, labelOf, failure] of EFFECTS) {
    const real = owner.prototype[method];
    const spy = vi.spyOn(owner.prototype, method).mockImplementation(async function (...args) {
      const task = current.getStore();
      const label = task && labelOf(...args);
      if (!task || LEFT_ALONE.test(label)) return real.apply(this, args);
      if (task.dead) throw new Error('Killed.');
      if (label === 'put effect entry') task.entries.set(args[0].partition, [this, args[0]]);
      state.passed.push(label);
      const { plan } = state;
      const matches = plan && state.passed.filter((each) => plan.at?.test(each) ?? true).length;
      if (!plan || !(plan.at?.test(label) ?? true) || matches !== (plan.count ?? 1)) return real.apply(this, args);
      [state.plan, state.struck] = [undefined, label];
      if (plan.after) await real.apply(this, args);
      task.dead = plan.kill;
      throw failure();
    });
    onTestFinished(() => spy.mockRestore());
  }

  async function watched(work) {
    const task = { dead: false, entries: new Map() };
    const [ended] = await current.run(task, () => Promise.allSettled([work()]));
    // A write whose failure was swallowed may have left a lease too.
    for (const [table, key] of task.entries.values()) {
      const entry = (await table.get(key))?.value;
      if (entry?.lease) await table.put(key, { ...entry, lease: { ...entry.lease, until: 0 } });
    }
    if (task.dead) throw Object.assign(new Error('The task was killed.'), { name: 'Lambda.Unknown' });
    if (ended.status === 'rejected') throw ended.reason;
    return ended.value;
  }

  const { runJob } = job;
  const jobs = vi.spyOn(job, 'runJob').mockImplementation((...args) => watched(() => runJob(...args)));
  onTestFinished(() => jobs.mockRestore());

  return {
    state,
    /** `plan` is `{ at, count, after, kill }`: the `count`th effect whose label matches `at`. */
    arm: (plan) => Object.assign(state, { passed: [], plan, struck: undefined }),
    invoke: (id, event, real) => (id === 'run-task' ? watched(() => real(event)) : real(event)),
  };
}

/** Resumes a run to its end, with `choice` for the steps whose outcome is unknown. */
export async function resumed(project, run, choice?, steps = []) {
  if (choice) await chooseOutcome(project.platform, run, choice, steps);
  await resumeRun(project.platform, run);
  await project.host.idle();
  return project.read(run);
}
