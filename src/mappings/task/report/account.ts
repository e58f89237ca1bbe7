import type { FilterReason, StepReport } from '#model/step-report.ts';
import { RowCount } from '../../engine/row-counts.ts';

/** The row counts of one step. As a `RowCount`, it is the step's output rows. */
export class StepAccount extends RowCount {
  inputs: readonly RowCount[] = [];
  rejected = 0;
  added = 0;
  escapedFormulas = 0;
  /** Explains the difference between rows in and out, where that is derived from the other counts. */
  remainder: FilterReason | 'added' | undefined;
  /** Set for a target. */
  target: { readonly connection: string; readonly path?: string } | undefined;
  rolledBack = false;
  private readonly filters: (readonly [FilterReason, () => number])[] = [];

  constructor(readonly step: string) {
    super();
  }

  /** `rows` is called when the report is built, since rows are counted only when their query runs. */
  filter(why: FilterReason, rows: () => number): void {
    this.filters.push([why, rows]);
  }

  report(): StepReport {
    const { step, inputs, rejected, remainder, rolledBack } = this;
    const [rows, undone] = rolledBack ? [0, this.rows] : [this.rows, 0];
    const { escapedFormulas } = this;
    const line = {
      step,
      rows,
      ...(escapedFormulas > 0 && !rolledBack && { escapedFormulas }),
      ...(rejected > 0 && { rejected }),
      ...(undone > 0 && { rolledBack: undone }),
    };
    if (inputs.length === 0 || ![this, ...inputs].every(({ known }) => known)) return line;

    const given = sum(inputs.map((input) => input.rows));
    const counted = this.filters.map(([why, count]): [FilterReason, number] => [why, count()]);
    const rest = given - rejected - sum(counted.map(([, count]) => count)) - this.rows;
    if (remainder && remainder !== 'added') counted.push([remainder, rest]);
    const filtered: Partial<Record<FilterReason, number>> = {};
    for (const [why, count] of counted) if (count !== 0) filtered[why] = (filtered[why] ?? 0) + count;
    const added = remainder === 'added' ? -rest : this.added;
    return { ...line, in: given, ...(Object.keys(filtered).length > 0 && { filtered }), ...(added !== 0 && { added }) };
  }
}

function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
