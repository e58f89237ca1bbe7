import { hasUnknownOutcome, type OutcomeChoice } from '#platform/journal.ts';
import { isResumable, type Run, type RunPlatform, RunRefusal } from '../run.ts';
import { isAlive, type JournalEntry, listInDoubt, writeEntry } from './entry.ts';

/** A step that may or may not have had its effect. */
export interface UnknownOutcome {
  readonly step: string;
  readonly doubt: string;
  readonly choice?: OutcomeChoice | undefined;
}

/** The steps of a failed run, and of the subprocesses that it waits for, whose outcome is unknown. */
export async function unknownOutcomesOf(platform: RunPlatform, run: Run): Promise<UnknownOutcome[]> {
  return (await entriesInDoubt(platform, run)).map(({ step, doubt = '', choice }) => ({ step, doubt, choice }));
}

async function entriesInDoubt(platform: RunPlatform, run: Run): Promise<JournalEntry[]> {
  if (!isResumable(run)) return [];
  const failedForIt = run.fault !== undefined && hasUnknownOutcome(run.fault);
  // A step that ended before the run did had its fault caught, so a resume will not reach it.
  const isAhead = ({ endedAt = Infinity }: JournalEntry): boolean =>
    failedForIt || endedAt >= Date.parse(run.endTime ?? '');
  const entries = await listInDoubt(platform.table, run.journal?.id ?? run.runId);
  return entries
    .filter((entry) => isAhead(entry) && !isAlive(platform, entry))
    .sort((a, b) => a.step.localeCompare(b.step, 'en', { numeric: true }));
}

/**
 * Records a choice for the steps of these names, or else for all that have none yet. A name without an iteration
 * stands for all of its iterations.
 */
export async function chooseOutcome(
  platform: RunPlatform,
  run: Run,
  choice: OutcomeChoice,
  steps: readonly string[],
): Promise<void> {
  const entries = await entriesInDoubt(platform, run);
  const named = (name: string): JournalEntry[] => {
    const found = entries.filter(({ step }) => step === name || step.replace(/\[\d+\]/g, '') === name);
    if (found.length > 0) return found;
    const others = entries.length > 0 ? ` There is ${entries.map(({ step }) => `"${step}"`).join(', ')}.` : '';
    throw new RunRefusal('Conflict', `Run ${run.runId} has no step "${name}" whose outcome is unknown.${others}`);
  };
  for (const { key } of steps.length > 0 ? steps.flatMap(named) : entries.filter((entry) => !entry.choice)) {
    const item = await platform.table.get<JournalEntry>(key);
    // If the entry has changed meanwhile, the choice does not apply.
    if (item?.value.doubt !== undefined) await writeEntry(platform.table, { ...item.value, choice }, item.version);
  }
}

export async function requireChoices(platform: RunPlatform, run: Run): Promise<void> {
  const open = (await unknownOutcomesOf(platform, run)).filter(({ choice }) => !choice);
  if (open.length === 0) return;
  const lines = [
    `Run ${run.runId} cannot be resumed yet: the outcome of ${open.length === 1 ? 'a step' : 'these steps'} is unknown.`,
    ...open.map(({ step, doubt }) => `  ${step}: ${doubt}`),
    'Find out what happened. Then resume with --skip if it was done, or with --repeat if it was not.',
    ...(open.length > 1 ? ["To chooseOutcome for some steps only, name them after the run's id."] : []),
  ];
  throw new RunRefusal('Conflict', lines.join('\n'));
}
