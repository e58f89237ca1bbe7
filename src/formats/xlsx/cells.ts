// The cells of an .xlsx or .xlsm file (ECMA-376, SpreadsheetML), as a stream. The libraries that do this either hold
// the whole sheet in memory or do not give a cell's number format, without which a date is only a number.

import type { OfficePackage, XmlHandler } from './package.ts';
import { type NumberFormatter, numberFormatter, type SheetRow, UNCALCULATED, type Worksheet } from './workbook.ts';

const MAX_SHEET_BYTES = 4096 * 2 ** 20;
/** Far more than the 32,767 characters that Excel allows. */
const MAX_CELL_LENGTH = 2 ** 20;

/** The built-in date and time formats, which a workbook refers to only by id, grouped under a representative code. */
const BUILT_IN_FORMATS: Readonly<Record<string, readonly number[]>> = {
  'yyyy-mm-dd': [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 77, 81],
  'hh:mm:ss': [18, 19, 20, 21, 32, 33, 34, 35, 45, 55, 56, 75, 76, 78],
  '[h]:mm:ss': [46, 79],
  'mm:ss.0': [47, 80],
};

interface Context {
  readonly strings: readonly string[];
  /** By the index of a cell's style. */
  readonly formatters: readonly NumberFormatter[];
  readonly general: NumberFormatter;
  /** The program that wrote it did not calculate the formulas, and stored 0 for each. */
  readonly recalculates: boolean;
}

interface Cell {
  readonly column: number;
  readonly type: string | undefined;
  readonly style: number;
  hasFormula: boolean;
}

const isTrue = (flag: string | undefined): boolean => flag === '1' || flag === 'true';

/** The worksheets of the workbook `main`. Charts and macros are not among them. */
export async function xlsxSheets(zip: OfficePackage, main: string, decimalSeparator: string): Promise<Worksheet[]> {
  const related = await zip.relationships(main);
  const sheets: Worksheet[] = [];
  let [date1904, recalculates] = [false, false];

  async function* rowsOf(part: string): AsyncIterable<SheetRow[]> {
    const partOf = (wanted: string): string | undefined =>
      related.find(({ type, part }) => type === wanted && zip.has(part))?.part;
    const formatter = (code: string): NumberFormatter => numberFormatter(code, { date1904, decimalSeparator });
    const strings = await sharedStrings(zip, partOf('sharedStrings'));
    const formatters = (await formatCodes(zip, partOf('styles'))).map(formatter);
    const rows: SheetRow[] = [];
    const handler = sheetHandler({ strings, formatters, general: formatter(''), recalculates }, rows);
    for await (const _ of zip.stream(part, handler, MAX_SHEET_BYTES)) yield rows.splice(0);
  }

  await zip.parse(main, {
    open(name, attribute) {
      if (name === 'workbookPr') date1904 ||= isTrue(attribute('date1904'));
      if (name === 'calcPr') recalculates = isTrue(attribute('fullCalcOnLoad'));
      const target = name === 'sheet' ? related.find(({ id }) => id === attribute('id')) : undefined;
      if (target?.type !== 'worksheet') return;
      const hidden = /hidden/i.test(attribute('state') ?? '');
      sheets.push({ name: unescaped(attribute('name') ?? ''), hidden, rows: () => rowsOf(target.part) });
    },
  });
  return sheets;
}

/** Gathers the text of `<v>` and `<t>`, which rich text has several of, but not that of a phonetic guide. */
class CellText implements XmlHandler {
  private content: string | undefined;
  private inText = false;
  private inGuide = false;

  open(name: string): void {
    if (name === 'rPh') this.inGuide = true;
    this.inText = (name === 'v' || name === 't') && !this.inGuide;
    if (this.inText) this.content ??= '';
    // Beside inline text, a value is only a copy.
    if (name === 'is') this.content = '';
  }

  text(text: string): void {
    if (!this.inText) return;
    this.content += text;
    if (Number(this.content?.length) > MAX_CELL_LENGTH) throw new Error('a cell holds more than a million characters');
  }

  close(name: string): void {
    if (name === 'rPh') this.inGuide = false;
    this.inText = false;
  }

  take(): string | undefined {
    const { content } = this;
    this.content = undefined;
    return content;
  }
}

/** XML normalises line ends to line feeds. Characters that it cannot hold, including CR, are escaped as `_x000D_`. */
function unescaped(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

async function sharedStrings(zip: OfficePackage, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  const content = new CellText();
  if (part === undefined) return strings;
  await zip.parse(part, {
    open: (name) => content.open(name),
    text: (text) => content.text(text),
    close: (name) => (name === 'si' ? strings.push(unescaped(content.take() ?? '')) : content.close(name)),
  });
  return strings;
}

/** The number format of each style. */
async function formatCodes(zip: OfficePackage, part: string | undefined): Promise<string[]> {
  const codes = new Map(Object.entries(BUILT_IN_FORMATS).flatMap(([code, ids]) => ids.map((id) => [id, code])));
  const styles: number[] = [];
  let section = '';
  if (part === undefined) return [];
  await zip.parse(part, {
    open(name, attribute) {
      const id = Number(attribute('numFmtId'));
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name)) section = name;
      else if (name === 'numFmt' && section === 'numFmts') codes.set(id, attribute('formatCode') ?? '');
      else if (name === 'xf' && section === 'cellXfs') styles.push(id);
    },
  });
  return styles.map((id) => codes.get(id) ?? '');
}

/** Adds each non-empty row to `rows`. A row or a cell without a reference follows the previous one. */
function sheetHandler(context: Context, rows: SheetRow[]): XmlHandler {
  const content = new CellText();
  let [line, column] = [0, -1];
  let cells: [number, string][] = [];
  let cell: Cell | undefined;
  return {
    open(name, attribute) {
      if (cell) {
        cell.hasFormula ||= name === 'f';
        content.open(name);
      } else if (name === 'c') {
        const reference = attribute('r');
        column = reference ? columnOf(reference) : column + 1;
        cell = { column, type: attribute('t'), style: Number(attribute('s') ?? 0), hasFormula: false };
      } else if (name === 'row') {
        const next = Number(attribute('r') ?? line + 1);
        if (!(next > line))
          throw new Error(`its row ${next} comes after row ${line}. Open it in a spreadsheet and save it`);
        [line, column, cells] = [next, -1, []];
      }
    },
    text: (text) => content.text(text),
    close(name) {
      content.close(name);
      if (name === 'row' && cells.length > 0) rows.push({ line, cells });
      if (name !== 'c' || !cell) return;
      const text = textOf(cell, content.take(), context);
      if (text !== '') cells.push([cell.column, text]);
      cell = undefined;
    },
  };
}

/** `C7` is in column 2. */
function columnOf(reference: string): number {
  const letters = /^\$?([a-z]{1,3})(?![a-z])/i.exec(reference)?.[1];
  if (!letters) throw new Error(`"${reference}" is no cell`);
  return [...letters].reduce((number, letter) => number * 26 + Number.parseInt(letter, 36) - 9, 0) - 1;
}

function textOf({ type = 'n', style, hasFormula }: Cell, value: string | undefined, context: Context): string {
  // A formula that gives empty text has the type `str` and an empty value.
  const lacksValue = value === undefined || (value === '' && type !== 'str') || (value === '0' && context.recalculates);
  if (hasFormula && lacksValue) return UNCALCULATED;
  if (!value) return '';
  switch (type) {
    case 's': {
      const text = context.strings[Number(value)];
      if (text === undefined) throw new Error(`its shared text ${value} is missing`);
      return text;
    }
    case 'b':
      return String(isTrue(value.trim().toLowerCase()));
    case 'd':
      return value
        .replace(/\.0+(?=Z?$)/, '')
        .replace(/T00:00:00Z?$|^T|Z$/g, '')
        .replace(/(?<=\d)T/, ' ');
    case 'n': {
      const number = value.trim() === '' ? Number.NaN : Number(value);
      // Programs write ids with more digits than a spreadsheet keeps.
      if (!Number.isFinite(number) || /^-?\d{16,}$/.test(value)) return value.trim();
      return (context.formatters[style] ?? context.general)(number);
    }
    default:
      return unescaped(value);
  }
}
