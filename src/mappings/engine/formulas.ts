import { fieldsOf, lowerFormula } from '#expressions/lower.ts';
import type { ExpressionScope } from '#expressions/scope.ts';
import { raisedReason, type SqlValue } from '#expressions/value.ts';
import { type ColumnType, TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { FormulaError } from '#model/formula-error.ts';
import type { Formula } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import { type ComputedColumn, compute } from './compute.ts';
import {
  fieldOf,
  fieldValue,
  listFields,
  numbered,
  type RowField,
  type RowQuery,
  withColumns,
  withFields,
} from './rows.ts';

export const NO_ROW = { fields: [] };

type Change = (rows: RowQuery) => Promise<RowQuery> | RowQuery;

/**
 * Computes formulas over rows. Lowering a formula is synchronous, but lookups and rejects are not, so each value gets
 * its column name at once and `finish` does the work.
 */
export class FormulaBatch {
  private readonly changes: Change[] = [];
  /** The values that need only their own row. They come first, so a row that fails there counts in no running total. */
  private readonly ownRow: ComputedColumn[] = [];
  /** The values that read other rows, or depend on a value that does. */
  private readonly acrossRows: ComputedColumn[] = [];
  private position: string | undefined;
  private isNumbered = false;
  /** The fields as the next formula sees them. */
  private seen: RowQuery;

  constructor(
    private readonly work: Work,
    private readonly given: RowQuery,
  ) {
    this.seen = given;
  }

  field(name: string): RowField {
    return fieldOf(this.seen, name);
  }

  lower(formula: Formula, as?: ColumnType, groupedBy?: readonly string[]): SqlValue {
    const rows: ExpressionScope['rows'] = {
      order: () => this.order(),
      stage: (value) => this.stage(value),
      assign: (variable, how, column) =>
        this.change((each) => this.work.variables.gather(this.work, each, variable, how, column)),
      call: (call) => this.work.unconnected.plan(this.work, this, call),
    };
    return lowerOver(this.work, this.seen, formula, as, { groupedBy, rows });
  }

  /** Computes a value for each row, and gives its column. */
  stage(value: SqlValue): SqlValue {
    const { type, label } = value;
    if (/^"c\d+"$/.test(value.sql) && !value.failure) return { sql: value.sql, type, label };
    const column = this.work.duck.name();
    const readsOrder = this.position !== undefined && value.sql.includes(this.position);
    const looksAcross = readsOrder || reads(value, this.acrossRows);
    (looksAcross ? this.acrossRows : this.ownRow).push([column, value]);
    return { sql: column, type, label };
  }

  /** Adds or replaces a field, for the formulas that follow too. */
  set(name: string, value: SqlValue): void {
    this.seen = withFields(this.seen, [{ name, sql: this.stage(value).sql, type: value.type }]);
  }

  /** Queues a change to the rows, to run after all values that are staged so far. */
  change(change: Change): void {
    this.flush();
    this.changes.push(change);
  }

  async finish(): Promise<RowQuery> {
    this.flush();
    let rows = this.given;
    for (const change of this.changes) rows = await change(rows);
    return { ...rows, fields: this.seen.fields };
  }

  /** SQL for an increasing row number. It is a separate column, because storing rows gives them a new `order`. */
  order(): string {
    this.position ??= this.work.duck.name();
    return this.position;
  }

  private flush(): void {
    this.computeInLayers(this.ownRow.splice(0));
    const { position } = this;
    if (position !== undefined && !this.isNumbered) {
      this.isNumbered = true;
      this.changes.push((given) => {
        const rows = numbered(this.work.duck, given);
        return withColumns(rows, [[position, rows.order]]);
      });
    }
    this.computeInLayers(this.acrossRows.splice(0));
  }

  /** The values in one layer are independent of each other, and are computed together. */
  private computeInLayers(values: readonly ComputedColumn[]): void {
    const layers: ComputedColumn[][] = [];
    for (const computed of values) {
      const last = layers.at(-1);
      if (last && !reads(computed[1], last)) last.push(computed);
      else layers.push([computed]);
    }
    for (const layer of layers) {
      this.changes.push(async (given) => {
        const rows = await compute(this.work, given, layer);
        return layer.some(([, { sql }]) => sql.includes(' OVER (')) ? { ...rows, sorted: false } : rows;
      });
    }
  }
}

function reads({ sql }: SqlValue, columns: readonly ComputedColumn[]): boolean {
  return columns.some(([column]) => sql.includes(column));
}

/** Compiles a formula to SQL over these fields. Without `more`, it can read only the current row. */
export function lowerOver(
  work: Work,
  rows: Pick<RowQuery, 'fields' | 'open'>,
  formula: Formula,
  as?: ColumnType,
  more?: Pick<ExpressionScope, 'groupedBy' | 'rows'>,
): SqlValue {
  const fields = [
    ...rows.fields.map(({ name }) => name),
    ...(rows.open ? fieldsOf(formula).filter((name) => !name.includes('.')) : []),
  ];
  const value = lowerFormula(
    formula,
    { ...work.constants, ...more, fields, field: (name) => fieldValue(fieldOf(rows, name)) },
    as,
  );
  if (!(value instanceof FormulaError)) return value;
  const unknown = value.kind === 'field' && `There is no field "${value.choice?.wrong}".${listFields(fields)}`;
  throw new FaultError('Formula.Failed', unknown || `${value.message} The formula is ${formula}`);
}

/** Evaluates a row-independent value to text. */
export async function evaluate({ duck }: Work, { sql, constant }: SqlValue): Promise<string | null> {
  if (constant !== undefined) return constant;
  const [row] = await duck.query(`SELECT ${sql}`).catch((error: Error) => {
    throw new FaultError('Formula.Failed', raisedReason(error) ?? error.message);
  });
  return row?.[0] ?? null;
}

/** A path or a table's name. */
export async function evaluateSetting(work: Work, formula: Formula): Promise<string> {
  const text = await evaluate(work, lowerOver(work, NO_ROW, formula, TEXT));
  if (text) return text;
  throw new FaultError('Input.Invalid', `${formula} is empty, so it names nothing.`);
}
