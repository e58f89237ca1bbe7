import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { FaultError, messageOf } from '#model/fault.ts';
import { findNamed } from '#model/names.ts';
import { columnsOf, expectedColumns, type TableColumns } from '../csv/columns.ts';
import { findTable, isBlankCell, type TableStart } from '../csv/header.ts';
import type { CsvOptions } from '../csv/layout.ts';
import type { CsvRecord } from '../csv/records.ts';
import { tableRows } from '../csv/table-rows.ts';
import { invalidData } from '../decode.ts';
import type { Bytes, ReadOptions, TableRow, TextTable } from '../format.ts';
import { openWorkbook } from './open.ts';
import { type SheetRow, UNCALCULATED, type Worksheet } from './workbook.ts';

const SAMPLE_ROWS = 200;
const BATCH_CELLS = 10_000;
/** Rows times columns. */
const MAX_CELLS = 50_000_000;
/** A longer run of empty columns is not part of the table: it only leads to a stray cell. */
const MAX_GAP = 100;

/** A sheet is read as the CSV that it would be saved as: text, with titles and empty rows skipped. */
export async function read(bytes: Bytes, options: ReadOptions): Promise<TextTable> {
  const { file, sheet: wanted, header, skip, only, signal, decimalSeparator = '.' } = options;
  const expected = expectedColumns(options);
  const unreadable = (error: unknown): never => {
    if (error instanceof FaultError || signal?.aborted) throw error;
    throw invalidData(
      file,
      undefined,
      `This cannot be read as a workbook: ${messageOf(error).replace(/(?<![.?])$/, '.')}`,
    );
  };
  const sheets = await openWorkbook(bytes, decimalSeparator).catch(unreadable);
  const known = sheets.map(({ name }) => name).join(', ');
  const sheet = wanted === undefined ? sheets.find(({ hidden }) => !hidden) : findNamed(wanted, sheets);
  if (!sheet) {
    const missing = wanted === undefined ? 'visible sheet with cells' : `sheet "${wanted}"`;
    throw invalidData(file, undefined, `There is no ${missing}.${known && ` Set "sheet" to one of ${known}.`}`);
  }

  const grid = await Grid.load(sheet, skip ?? 0, signal).catch(unreadable);
  const table = findTable(grid.sample(), header === false ? [] : expected, header !== false && skip === undefined);
  const isWrongSheet = !table || (header !== false && table.named < expected.length);
  if (isWrongSheet && wanted === undefined && sheets.length > 1) {
    const cause = `The first sheet ${table ? 'lacks declared columns' : 'is empty'}. Set "sheet" to one of ${known}.`;
    throw invalidData(file, undefined, cause);
  }
  if (table?.ambiguousTitle) {
    const { line } = table.first;
    const cause = `This row could be a title or the header. Set "skip: ${line - 1}" if the header is row ${line}.`;
    throw invalidData(file, table.ambiguousTitle.line, cause);
  }
  const start = (table?.first.line ?? 0) + Number(header !== false);
  const { names, positions } = table
    ? grid.columnsOf(table, start, { file, header, expected })
    : { names: expected, positions: [] };

  function valuesOf({ line, cells }: CsvRecord): (string | null)[] {
    const values = positions.map((position) => cells[position] || null);
    const name = names.find((each, at) => values[at] === UNCALCULATED && (!only || expected.includes(each)));
    if (name === undefined) return values;
    const cause = `"${name}" holds a formula that was saved without its value. Open the file in a spreadsheet and save it.`;
    throw invalidData(file, line, cause);
  }
  async function* rows(): AsyncIterable<TableRow> {
    const cells = header === false ? undefined : table?.first.cells;
    for await (const batch of tableRows(grid.records(start), { ...options, columns: names.length, header: cells }))
      for (const record of batch) yield { line: record.line, values: valuesOf(record) };
  }
  return { names, isEmpty: !table, unit: 'row', rows: rows() };
}

/** Buffers the rows, compressed, because a sheet's columns are known only after its last row. */
class Grid {
  /** The sheet's column at each position of a record. */
  private readonly columns: number[] = [];

  private constructor(
    private readonly batches: readonly Buffer[],
    /** For each column, the last row that has a value in it. */
    private readonly lastLines: ReadonlyMap<number, number>,
  ) {
    for (const column of [...lastLines.keys()].sort((a, b) => a - b)) {
      const next = (this.columns.at(-1) ?? -1) + 1;
      for (let at = column - next > MAX_GAP ? column : next; at <= column; at++) this.columns.push(at);
    }
  }

  static async load(sheet: Worksheet, skip: number, signal: AbortSignal | undefined): Promise<Grid> {
    const batches: Buffer[] = [];
    const lastLines = new Map<number, number>();
    const batch: SheetRow[] = [];
    let count = 0;
    const pack = (): number => batches.push(deflateRawSync(JSON.stringify(batch.splice(0)), { level: 1 }));
    for await (const rows of sheet.rows()) {
      signal?.throwIfAborted();
      for (const row of rows) {
        const filled = row.line > skip ? row.cells.filter(([, text]) => !isBlankCell(text)) : [];
        if (filled.length === 0) continue;
        for (const [column] of filled) lastLines.set(column, row.line);
        if (++count * lastLines.size > MAX_CELLS)
          throw new Error(`a sheet can have at most ${MAX_CELLS / 1e6} million cells. Save it as CSV`);
        if (batch.push(row) * lastLines.size >= BATCH_CELLS) pack();
      }
    }
    pack();
    return new Grid(batches, lastLines);
  }

  /** The rows that hold something, in batches, from the row `start` on. */
  *records(start: number): Iterable<CsvRecord[]> {
    const positions = new Map(this.columns.map((column, position) => [column, position]));
    const recordOf = ({ line, cells: given }: SheetRow): CsvRecord => {
      const cells = this.columns.map(() => '');
      for (const [column, text] of given) {
        const position = positions.get(column);
        if (position !== undefined) cells[position] = text;
      }
      return { line, lastLine: line, cells };
    };
    for (const batch of this.batches) {
      const rows: SheetRow[] = JSON.parse(inflateRawSync(batch).toString());
      yield rows.filter(({ line }) => line >= start).map(recordOf);
    }
  }

  /** The first rows, with one empty record for each gap between them. */
  sample(): CsvRecord[] {
    const sample: CsvRecord[] = [];
    for (const batch of this.records(0)) {
      for (const record of batch) {
        const line = (sample.at(-1)?.line ?? record.line) + 1;
        if (line < record.line) sample.push({ line, lastLine: line, cells: [] });
        if (sample.push(record) >= SAMPLE_ROWS) return sample;
      }
    }
    return sample;
  }

  /** A column that has values from the row `start` on, and no name, is named by its number in the sheet. */
  columnsOf(
    table: TableStart,
    start: number,
    { file, header, expected = [] }: CsvOptions,
  ): Pick<TableColumns, 'names' | 'positions'> {
    const cells = this.columns.map((column) => ((this.lastLines.get(column) ?? 0) >= start ? 'value' : ''));
    const { names, positions } = columnsOf({ ...table, rows: [{ ...table.first, cells }] }, { file, header, expected });
    const renumbered = (name: string, at: number): string => {
      const position = positions[at] ?? 0;
      const isUnnamed = name === `column_${position + 1}` && !expected.includes(name);
      return isUnnamed ? `column_${(this.columns[position] ?? position) + 1}` : name;
    };
    return { names: names.map(renumbered), positions };
  }
}
