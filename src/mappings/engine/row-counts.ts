import fs from 'node:fs/promises';

/** A row count that is filled in after the query has run. */
export class RowCount {
  private counted: number | undefined;

  static of(rows: number): RowCount {
    const count = new RowCount();
    count.rows = rows;
    return count;
  }

  get known(): boolean {
    return this.counted !== undefined;
  }

  get rows(): number {
    return this.counted ?? 0;
  }

  set rows(rows: number) {
    this.counted = rows;
  }
}

interface Operator {
  /** An expression that holds a line break comes as its lines. */
  readonly extra_info?: { readonly Expression?: string | readonly string[] };
  readonly intermediate_rows?: number;
  readonly children?: readonly Operator[];
}

/** The optimiser leaves this function alone, and it costs nothing. A mark's number is above any query id, so it is always true. */
const MARK = 'current_query_id() != ';
const FIRST_MARK = 2_000_000_000;

/**
 * Counts rows in the middle of a query. A mark is an always-true filter, whose row count is read from DuckDB's query
 * profile. A JavaScript function would make all DuckDB's threads wait for the event loop.
 */
export class RowCounters {
  private readonly marks: (readonly RowCount[])[] = [];

  constructor(private readonly profile: string) {}

  /** The condition of a WHERE that counts its rows. */
  mark(counts: readonly RowCount[]): string {
    return `${MARK}${FIRST_MARK + this.marks.push(counts) - 1}`;
  }

  /** Fills in the counts for the marks in `sql`, which must have just run to completion. */
  async read(sql: string): Promise<void> {
    if (!sql.includes(MARK)) return;
    const operators: Operator[] = JSON.parse(await fs.readFile(this.profile, 'utf8')).operator;
    for (const { extra_info: info, intermediate_rows: rows = 0, children = [] } of operators) {
      operators.push(...children);
      const mark = Number.parseInt(String(info?.Expression).split(MARK)[1] ?? '', 10);
      for (const count of this.marks[mark - FIRST_MARK] ?? []) count.rows = rows;
    }
  }
}
