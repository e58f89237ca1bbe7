import { convert } from '#expressions/convert.ts';
import { TEXT, typeName } from '#model/column-types.ts';
import type { JsonObject } from '#model/json.ts';
import type { MappingSource, StepLink, StepPlan } from '#model/mapping-steps.ts';
import type { TaskPlan } from '#model/plan.ts';
import type { TextRow } from '../engine/duck.ts';
import { store } from '../engine/execute.ts';
import { inStep } from '../engine/failure.ts';
import { fieldValue } from '../engine/rows.ts';
import { runSteps } from '../engine/run-steps.ts';
import { openersOf } from './connections.ts';
import { withWork } from './open-work.ts';
import { Ledger } from './report/ledger.ts';
import { faultOf } from './task-fault.ts';
import type { TaskPlatform, Work } from './work.ts';

export interface Preview {
  readonly fields: readonly { readonly name: string; readonly type: string }[];
  readonly rows: readonly TextRow[];
  /** How many rows the step gave. */
  readonly count: number;
  readonly rejected: number;
  /** A source reached the sample limit, so totals and counts may be partial. */
  readonly sampled: boolean;
  /** One sentence for each side effect that the preview skipped, which may make a real run's rows differ. */
  readonly skipped: readonly string[];
}

interface PreviewRequest {
  readonly plan: TaskPlan;
  readonly after: StepLink;
  readonly given: JsonObject;
  /** How many rows are shown, and how many each source gives at most. */
  readonly limit: number;
  readonly sample: number;
}

/**
 * The first rows after a step. It has no side effects: a source that has any is a fault, and all others are skipped.
 */
export function preview(
  platform: TaskPlatform,
  { plan, after, given, limit, sample }: PreviewRequest,
): Promise<Preview> {
  const request = {
    platform,
    openers: openersOf(platform),
    plan,
    runId: 'preview',
    given,
    sample,
    signal: new AbortController().signal,
  };
  return withWork(request, new Ledger(), async (opened) => {
    const work = { ...opened, isPreview: true };
    const made = await runSteps(work, after);
    const { fields, sql, count } = await inStep(work.mapping.steps[after.step]?.label ?? '', () => store(work, made));
    const texts = fields.map((field) => convert(fieldValue(field), TEXT).sql);
    const rows = await work.duck.query(`SELECT ${[...texts, 'NULL'].join(', ')} FROM (${sql}) LIMIT ${limit}`);
    return {
      fields: fields.map(({ name, type }) => ({ name, type: typeName(type) })),
      rows: rows.map((row) => row.slice(0, -1)),
      count,
      rejected: work.rejected.count,
      sampled: work.ledger.sources.some((source) => source.rows >= sample),
      skipped: skippedIn(work),
    };
  }).catch((error: unknown) => Promise.reject(faultOf(error, request)));
}

function skippedIn({ mapping, ledger }: Work): string[] {
  const reached = new Set(ledger.steps.map(({ step }) => step));
  return [
    ...Object.entries(mapping.lookups).flatMap(([name, { source }]) => skippedSql(`:LKP.${name}`, source)),
    ...Object.keys(mapping.procedures).map((name) => `:SP.${name} is not called, and gives NULL.`),
    ...mapping.steps.filter(({ label }) => reached.has(label)).flatMap(skippedBy),
  ];
}

function skippedBy(step: StepPlan): string[] {
  if (step.sideEffects) return [`${step.label}: it may change something, so it was not called. Its fields are NULL.`];
  const sql = step.source ? skippedSql(step.label, step.source) : [];
  return step.incremental
    ? [...sql, `${step.label}: it is incremental, so it skips the rows that runs have loaded.`]
    : sql;
}

function skippedSql(label: string, source: MappingSource): string[] {
  const keys = (['before', 'after'] as const).filter((key) => source.kind === 'database' && source[key]?.length);
  return keys.map((key) => `${label}: the SQL under "${key}" was not run.`);
}
