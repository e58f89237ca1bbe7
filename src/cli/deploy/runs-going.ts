import type { Table } from '#platform/table.ts';
import { listRuns } from '#runs/record.ts';
import type { Run } from '#runs/run.ts';

const PAGE = 500;

/** Every run whose record says that it is going. */
export async function runsGoing(table: Table): Promise<Run[]> {
  const runs: Run[] = [];
  for (;;) {
    const page = await listRuns(table, { status: 'RUNNING', before: runs.at(-1)?.runId, limit: PAGE });
    if (page.length === 0) return runs;
    runs.push(...page);
  }
}

/** A few of them by name, for a message. */
export function nameRuns(runs: readonly Run[]): string {
  const named = runs.slice(0, 5).map(({ runId, name }) => `  ${runId}  ${name}`);
  return [...named, ...(runs.length > named.length ? [`  and ${runs.length - named.length} more`] : [])].join('\n');
}
