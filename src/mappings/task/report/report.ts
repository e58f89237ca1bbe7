import { randomUUID } from 'node:crypto';
import type { JsonObject } from '#model/json.ts';
import { describeBalance, type StepReport } from '#model/step-report.ts';
import { plural } from '#model/words.ts';
import type { Table } from '#platform/table.ts';
import { recordExpiry, runKey } from '#runs/record.ts';

/** What one task, or one part of it, did in a run. It is stored with the run, whether the task succeeded or not. */
export interface TaskReport {
  readonly format: 1;
  readonly task: string;
  /** `3 of 8`. */
  readonly part?: string;
  readonly startedAt: string;
  readonly seconds: number;
  readonly status: 'Success' | 'Warning' | 'Failed';
  readonly parameters: JsonObject;
  /** In a failed task, a step that did not finish has no rows. */
  readonly steps: readonly StepReport[];
  readonly warnings: readonly string[];
}

const PREFIX = 'task ';

/** One task can begin several times in one millisecond, in parallel branches. */
export async function saveReport(table: Table, runId: string, report: TaskReport): Promise<void> {
  const key = runKey(runId, `${PREFIX}${report.startedAt} ${report.task} ${report.part ?? ''} ${randomUUID()}`);
  await table.put(key, report, { expiresAt: recordExpiry() });
}

/** In the order in which the tasks began. */
export async function readReports(table: Table, runId: string): Promise<TaskReport[]> {
  const items = await table.query<TaskReport>(runKey(runId).partition, PREFIX);
  return items.map(({ value }) => value);
}

export function describeReport({ task, part, status, seconds, parameters, steps, warnings }: TaskReport): string {
  const width = Math.max(0, ...steps.map(({ step }) => step.length));
  return [
    `Task ${task}${part ? `, part ${part}` : ''}: ${status} in ${seconds} s`,
    ...Object.entries(parameters).map(([name, value]) => `  $$${name} = ${JSON.stringify(value)}`),
    ...steps.map((line) =>
      `  ${line.step.padEnd(width)}  ${describeRows(line.rows)}  ${describeBalance(line)}`.trimEnd(),
    ),
    ...warnings.map((warning) => `  Warning: ${warning}`),
  ].join('\n');
}

export function describeRows(count: number): string {
  return plural(count, 'row', count.toLocaleString('en'));
}
