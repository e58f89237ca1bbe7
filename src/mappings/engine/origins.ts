import { groupBy } from '#model/collections.ts';

/** Where rows came from: a file, a table, a query or an action. */
export interface RowOrigin {
  /** Its name in a fault's message. */
  readonly name: string;
  /** What its rows are counted in. */
  readonly unit: 'line' | 'row' | 'item';
  /** Maps ascending record numbers to line numbers. Absent if they are the same. */
  readonly linesOf?: (records: readonly number[]) => Promise<number[]>;
}

export interface RowLocation {
  readonly name: string;
  readonly unit: RowOrigin['unit'];
  readonly number: number;
}

/** The range of one source's record numbers. With a million sources, an origin still fits a double. */
const RECORDS_PER_SOURCE = 2 ** 33;

/** Each row carries one number that encodes its source and its record number. */
export class Origins {
  private readonly origins: RowOrigin[] = [];

  /** Gives the SQL for the origin of a record, from the SQL for its number. */
  add(origin: RowOrigin): (record: string) => string {
    const base = (this.origins.push(origin) - 1) * RECORDS_PER_SOURCE;
    return (record) => `(${base} + ${record}::BIGINT)`;
  }

  /** Reads each file at most once, however many rows are asked for. */
  async locate(origins: readonly number[]): Promise<Map<number, RowLocation>> {
    const sorted = [...new Set(origins)].sort((a, b) => a - b);
    const places = new Map<number, RowLocation>();
    for (const [source, own] of groupBy(sorted, (origin) => Math.floor(origin / RECORDS_PER_SOURCE))) {
      const records = own.map((origin) => origin % RECORDS_PER_SOURCE);
      const { name = '', unit = 'row', linesOf } = this.origins[source] ?? {};
      const lines = (await linesOf?.(records)) ?? records;
      for (const [index, record] of records.entries())
        places.set(source * RECORDS_PER_SOURCE + record, { name, unit, number: lines[index] ?? record });
    }
    return places;
  }
}
