import { type Link, linksOf, type StepKind, type StepPlan } from '../runtime/model/mapping-steps.ts';
import { execute, store } from './engine/execute.ts';
import { inStep } from './engine/failure.ts';
import { type Rows, rowsOf, where } from './engine/rows.ts';
import { RUN_STEP } from './steps/index.ts';
import { loadLookups } from './unconnected.ts';
import type { Work } from './work.ts';

/** Runs a mapping's steps in order. With `wanted`, it runs only those that lead there, and gives those rows. */
export async function runSteps(work: Work, wanted?: Link): Promise<Rows> {
  const { duck, ledger, mapping } = work;
  const needed = wanted ? leadingTo(wanted, mapping.steps) : new Set(mapping.steps.keys());
  const links = [
    ...mapping.steps.flatMap((step, index) => (needed.has(index) ? linksOf(step) : [])),
    ...(wanted ? [wanted] : []),
  ];
  const outputs = new Map<number, Rows>();
  const nothing = rowsOf(duck, 'SELECT 1 WHERE false', [], () => 'NULL::BIGINT');

  const take = ({ step, group }: Link): Rows => {
    const { groups, ...rows } = outputs.get(step) ?? nothing;
    if (group === undefined) return rows;
    const count = ledger.step(`${mapping.steps[step]?.label}.${group}`);
    return { ...where(duck, rows, groups?.[group] ?? 'false'), uncounted: [count] };
  };

  await loadLookups(work);
  for (const [index, step] of mapping.steps.entries()) {
    if (!needed.has(index)) continue;
    const here = { ...work, step: step.label };
    const takers = links.filter((link) => link.step === index).length;
    ledger.doing = step.label;
    await inStep(step.label, async () => {
      const given = step.from ? take(step.from) : nothing;
      // A write runs its query, so whoever takes the rows after it would run that a second time.
      const input = step.kind === 'write' && takers > 0 ? await store(here, given) : given;
      const made = await runStep(step, input, here, take);
      if (step.kind === 'write') return void outputs.set(index, made);
      const rows = { ...made, scratch: [], uncounted: [...made.uncounted, ledger.step(step.label)] };
      if (takers === 0) await execute(here, rows, `SELECT count(*) FROM (${rows.sql})`);
      outputs.set(index, takers > 1 ? await store(here, rows) : rows);
    });
  }
  await work.sourceFiles.requireUnchanged();
  return wanted ? take(wanted) : nothing;
}

function runStep<Kind extends StepKind>(
  step: StepPlan<Kind>,
  rows: Rows,
  work: Work,
  take: (link: Link) => Rows,
): Promise<Rows> | Rows {
  return RUN_STEP[step.kind](step.keys, rows, work, take);
}

function leadingTo(wanted: Link, steps: readonly StepPlan[]): Set<number> {
  const needed = new Set([wanted.step]);
  for (const index of needed) for (const link of steps[index] ? linksOf(steps[index]) : []) needed.add(link.step);
  return needed;
}
