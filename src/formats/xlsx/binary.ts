import { type CellObject, read, set_cptable, type WorkSheet } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs';
import { type NumberFormatter, numberFormatter, type SheetRow, type Worksheet } from './workbook.ts';

// Before Excel 97, text was in a code page.
set_cptable(codePages);

/** The worksheets of an .xls or .xlsb file, which is read whole. */
export function binarySheets(bytes: Uint8Array, decimalSeparator: string): Worksheet[] {
  const book = read(bytes, { dense: true, cellNF: true, cellFormula: false, cellHTML: false });
  const date1904 = book.Workbook?.WBProps?.date1904 ?? false;
  const formatters = new Map<string, NumberFormatter>();

  function textOf({ t: type, v: value, w: shown, z: format = '' }: CellObject): string {
    if (type === 'e') return shown ?? '#VALUE!';
    if (typeof value !== 'number') return String(value ?? '');
    // The library gives no format code for East Asian dates, but does give their formatted text.
    const code = String(format) || (/^\d+\/\d+\/\d+$/.test(shown ?? '') ? 'yyyy-mm-dd' : '');
    const formatter = formatters.get(code) ?? numberFormatter(code, { date1904, decimalSeparator });
    formatters.set(code, formatter);
    return formatter(value);
  }

  /** The arrays are sparse, and `entries` skips their holes. */
  function* rowsOf(sheet: WorkSheet | undefined): Iterable<SheetRow[]> {
    if (!sheet) throw new Error('the sheet is damaged');
    for (const [index, row] of Object.entries<CellObject[]>(sheet['!data'] ?? [])) {
      const cells = Object.entries(row).map(([column, cell]) => [Number(column), textOf(cell)] as const);
      yield [{ line: Number(index) + 1, cells: cells.filter(([, text]) => text !== '') }];
    }
  }

  return book.SheetNames.flatMap((name, index) => {
    const sheet = book.Sheets[name];
    const hidden = Boolean(book.Workbook?.Sheets?.[index]?.Hidden);
    return (sheet?.['!type'] ?? 'sheet') === 'sheet' ? [{ name, hidden, rows: () => rowsOf(sheet) }] : [];
  });
}
