import { linksOf, type StepLink, type StepPlan } from '#model/mapping-steps.ts';
import type { RunStep, Work } from '../task/work.ts';
import { execute, store, withinMemory } from './execute.ts';
import { inStep } from './failure.ts';
import type { RowCount } from './row-counts.ts';
import { filtered, type RowQuery, rowsOf, where } from './rows.ts';

/** A step's output, with the row counts of the whole and of each group. */
interface Output {
  readonly rows: RowQuery;
  readonly count: RowCount;
  readonly groups: ReadonlyMap<string, RowCount>;
}

/** Runs a mapping's steps in order. With `wanted`, it runs only those that lead there, and gives those rows. */
export async function runSteps(work: Work, wanted?: StepLink): Promise<RowQuery> {
  try {
    return await runEach(work, wanted);
  } catch (error) {
    // The rejects often explain the failure, so save them. An error in saving must not hide the original fault.
    if (!work.isPreview && work.rejected.count > 0) await work.rejected.save(work).catch(() => {});
    throw work.masked.failure(error);
  }
}

async function runEach(work: Work, wanted: StepLink | undefined): Promise<RowQuery> {
  const { duck, ledger, mapping } = work;
  const needed = wanted ? leadingTo(wanted, mapping.steps) : new Set(mapping.steps.keys());
  const links = [
    ...mapping.steps.flatMap((step, index) => (needed.has(index) ? linksOf(step) : [])),
    ...(wanted ? [wanted] : []),
  ];
  const outputs = new Map<number, Output>();
  const nothing = rowsOf(duck, 'SELECT 1 WHERE false', [], () => 'NULL::BIGINT');

  const countsOf = ({ step, group }: StepLink): RowCount[] => {
    const output = outputs.get(step);
    const count = group === undefined ? output?.count : output?.groups.get(group);
    return count ? [count] : [];
  };
  const take = (link: StepLink): RowQuery => {
    const { groups, ...rows } = outputs.get(link.step)?.rows ?? nothing;
    if (link.group === undefined) return rows;
    return { ...where(duck, rows, groups?.[link.group] ?? 'false'), uncounted: countsOf(link) };
  };

  await work.unconnected.load(work);
  for (const [index, step] of mapping.steps.entries()) {
    if (!needed.has(index)) continue;
    const account = ledger.step(step.label);
    account.inputs = (step.inputs ?? (step.from ? [step.from] : [])).flatMap(countsOf);
    account.remainder = step.remainder;
    const here = { ...work, step: step.label, account };
    const takers = links.filter((link) => link.step === index);
    ledger.doing = step.label;
    await inStep(step.label, async () => {
      const given = step.from ? take(step.from) : nothing;
      // A write runs its query, so store the rows first if a later step would run it again.
      const input = step.target && takers.length > 0 ? await store(here, given) : given;
      const { run }: { run: RunStep<StepPlan> } = await import(`../steps/${step.kind}/run.ts`);
      const made = await run(step, input, here, take);
      if (step.target)
        return void outputs.set(index, { rows: made, count: account.inputs[0] ?? account, groups: new Map() });

      const taken = Object.keys(made.groups ?? {}).filter((name) => takers.some(({ group }) => group === name));
      const isRouted = step.groups && takers.every(({ group }) => group !== undefined);
      const passed = isRouted ? inGroups(here, made, taken) : made;
      const rows = { ...passed, scratch: [], uncounted: [...passed.uncounted, account] };
      const groups = new Map(taken.map((name) => [name, ledger.step(`${step.label}.${name}`)]));
      if (takers.length === 0) await execute(here, rows, `SELECT count(*) FROM (${rows.sql})`);
      const kept =
        takers.length > 1 ? await store(here, rows) : await withinMemory(here, takers.length > 0 ? rows : nothing);
      outputs.set(index, { rows: kept, count: account, groups });
    });
    const awaited = [...mapping.steps.slice(index + 1).flatMap(linksOf), ...(wanted ? [wanted] : [])];
    const live = [
      ...awaited.flatMap((link) => outputs.get(link.step)?.rows ?? []),
      ...work.unconnected.lookups.values(),
    ];
    await duck.dropUnused(live.map(({ sql }) => sql));
  }
  await work.sourceFiles.requireUnchanged();
  return wanted ? take(wanted) : nothing;
}

/** The rows of a route that are in any of these groups. */
function inGroups(work: Work, rows: RowQuery, names: readonly string[]): RowQuery {
  const groups = rows.groups ?? {};
  if (names.length === Object.keys(groups).length) return rows;
  return filtered(work, rows, ['false', ...names.map((name) => groups[name])].join(' OR '), 'unrouted');
}

function leadingTo(wanted: StepLink, steps: readonly StepPlan[]): Set<number> {
  const needed = new Set([wanted.step]);
  for (const index of needed) for (const link of steps[index] ? linksOf(steps[index]) : []) needed.add(link.step);
  return needed;
}
