// A workbook of one sheet, written as a stream. Its text is inline, so nothing is held in memory.

import { Zip, ZipDeflate } from 'fflate';
import { type ColumnType, isNumeric, isTemporal } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { DAY_MS } from '#model/time.ts';
import { textStream } from '#platform/files/streams.ts';
import type { OutputTable, WriteOptions } from '../format.ts';

type Cell = {
  readonly value: string | number | boolean;
  /** A number format, such as `0.00`. */
  readonly format?: string | undefined;
  readonly bold?: boolean;
} | null;

/** Excel's own limits. */
const MAX_ROWS = 1_048_575;
const MAX_COLUMNS = 16_384;
const MAX_DIGITS = 15;
/** The largest part in a zip without ZIP64, about which Excel is strict. */
const MAX_SHEET_BYTES = 4000 * 2 ** 20;

/** From March 1900 on, Excel's days count from here. */
const DAY_ZERO = Date.UTC(1899, 11, 30);
/** Not a time with an offset, which a cell cannot hold. Excel's times end at the millisecond. */
const PLAIN_MOMENT = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:(\.\d{1,3})\d*)?)?$/;

const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
/** Lower numbers are built in. */
const FIRST_FORMAT_ID = 164;

export async function* writeTable(table: OutputTable, options: WriteOptions): AsyncIterable<Uint8Array> {
  const { header = true, sheet = 'Sheet1' } = options;
  if (table.rowCount > MAX_ROWS || table.columns.length > MAX_COLUMNS) {
    throw new FaultError(
      'Data.TooLarge',
      `A sheet can have at most ${MAX_ROWS} rows of ${MAX_COLUMNS} columns, and these are ${table.rowCount} rows of ${table.columns.length}. Write CSV or Parquet.`,
    );
  }
  const packed: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    packed.push(chunk);
  });
  async function* add(name: string, xml: Iterable<string> | AsyncIterable<string>): AsyncIterable<Uint8Array> {
    const part = new ZipDeflate(name, { level: 3 });
    zip.add(part);
    for await (const chunk of textStream(xml)) {
      part.push(chunk);
      yield* packed.splice(0);
    }
    part.push(new Uint8Array(), true);
  }
  const styles = new Styles();
  const sheets = `<sheets><sheet name="${escaped(sheet)}" sheetId="1" r:id="worksheet"/></sheets>`;
  yield* add('[Content_Types].xml', [
    PROLOG,
    contentTypes({ workbook: 'sheet.main', styles: 'styles', 'worksheets/sheet1': 'worksheet' }),
  ]);
  yield* add('_rels/.rels', [PROLOG, relationships({ officeDocument: 'xl/workbook.xml' })]);
  yield* add('xl/_rels/workbook.xml.rels', [
    PROLOG,
    relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
  ]);
  yield* add('xl/workbook.xml', [PROLOG, `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}">${sheets}</workbook>`]);
  yield* add('xl/worksheets/sheet1.xml', sheetXml(table, header, styles));
  yield* add('xl/styles.xml', [PROLOG, styles.xml()]);
  zip.end();
  yield* packed;
}

function contentTypes(parts: Readonly<Record<string, string>>): string {
  const type = 'application/vnd.openxmlformats';
  const overrides = Object.entries(parts).map(
    ([part, kind]) =>
      `<Override PartName="/xl/${part}.xml" ContentType="${type}-officedocument.spreadsheetml.${kind}+xml"/>`,
  );
  const defaults = `<Default Extension="rels" ContentType="${type}-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>`;
  return `<Types xmlns="${SCHEMAS}/package/2006/content-types">${defaults}${overrides.join('')}</Types>`;
}

function relationships(targets: Readonly<Record<string, string>>): string {
  const items = Object.entries(targets).map(
    ([type, target]) => `<Relationship Id="${type}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join('')}</Relationships>`;
}

async function* sheetXml({ columns, batches }: OutputTable, header: boolean, styles: Styles): AsyncIterable<string> {
  const letters = columns.map((_, column) => lettersOf(column));
  // A date or a number that is wider than its column shows as ####.
  const widths = columns.map(
    ({ type }, at) =>
      `<col min="${at + 1}" max="${at + 1}" width="${type.kind === 'datetime' ? 23 : 15}" customWidth="1"/>`,
  );
  let [line, bytes] = [0, 0];
  function rowXml(row: readonly Cell[]): string {
    line++;
    const cells = row.map((cell, at) =>
      cell ? `<c r="${letters[at]}${line}" s="${styles.indexOf(cell)}"${contentOf(cell.value)}</c>` : '',
    );
    const xml = `<row r="${line}">${cells.join('')}</row>`;
    bytes += Buffer.byteLength(xml);
    if (bytes <= MAX_SHEET_BYTES) return xml;
    throw new FaultError('Data.TooLarge', 'A sheet can be at most 4,000 MB unpacked. Write CSV or Parquet.');
  }
  yield `${PROLOG}<worksheet ${MAIN}>${widths.length > 0 ? `<cols>${widths.join('')}</cols>` : ''}<sheetData>`;
  if (header) yield rowXml(columns.map(({ name }) => ({ value: name, format: '@', bold: true })));
  for await (const rows of batches)
    for (const row of rows) yield rowXml(columns.map(({ type }, at) => cellOf(row[at] ?? null, type)));
  yield '</sheetData></worksheet>';
}

/** Text is always written as text. So is a number or a date that Excel would alter. */
function cellOf(text: string | null, type: ColumnType): Cell {
  if (text === null) return null;
  if (type.kind === 'boolean') return { value: text === 'true' };
  const [, day, time, fraction = ''] = (isTemporal(type) && text >= '1900-03' && PLAIN_MOMENT.exec(text)) || [];
  if (day) {
    const value = (Date.parse(`${day}T${time ?? '00:00:00'}${fraction}Z`) - DAY_ZERO) / DAY_MS;
    return { value, format: type.kind === 'date' ? 'yyyy-mm-dd' : `yyyy-mm-dd hh:mm:ss${fraction && '.000'}` };
  }
  const isNumber = isNumeric(type) && Number.isFinite(Number(text));
  if (!isNumber || (type.kind !== 'double' && digitsIn(text) > MAX_DIGITS)) return { value: text, format: '@' };
  const scale = type.kind === 'decimal' && !type.loose ? type.scale : 0;
  // Under the general format, a spreadsheet shows an id of 12 digits as 1.23457E+11.
  const format = scale > 0 ? `0.${'0'.repeat(scale)}` : /^-?\d{12,}$/.test(text) ? '0' : undefined;
  return { value: Number(text), format };
}

/** Without the zeros that lead it, or that end its fraction. */
function digitsIn(number: string): number {
  return number
    .replace(/(\.\d*?)0+$/, '$1')
    .replace(/\D/g, '')
    .replace(/^0+/, '').length;
}

function contentOf(value: string | number | boolean): string {
  if (typeof value === 'string') return ` t="inlineStr"><is><t xml:space="preserve">${escaped(value)}</t></is>`;
  return `${typeof value === 'boolean' ? ' t="b"' : ''}><v>${Number(value)}</v>`;
}

/** Column 26 is `AA`. */
function lettersOf(column: number): string {
  return (column < 26 ? '' : lettersOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** A character that XML cannot hold is written as `_x0001_`, so text that reads like that needs an escape too. */
function escaped(text: string): string {
  return text.replace(
    /[&<>"]|_(?=x[\da-f]{4}_)|(?![\t\n])[\p{Cc}\uFFFE\uFFFF]/giu,
    (character) => ENTITIES[character] ?? `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}

/** The styles that cells have used. The first is the default. */
class Styles {
  private readonly used: { readonly format: string; readonly bold: boolean }[] = [{ format: 'General', bold: false }];

  indexOf({ format = 'General', bold = false }: NonNullable<Cell>): number {
    const index = this.used.findIndex((style) => style.format === format && style.bold === bold);
    return index < 0 ? this.used.push({ format, bold }) - 1 : index;
  }

  xml(): string {
    const list = (name: string, items: readonly string[]): string =>
      items.length > 0 ? `<${name} count="${items.length}">${items.join('')}</${name}>` : '';
    const builtIn = new Map([
      ['General', 0],
      ['@', 49],
    ]);
    const custom = [...new Set(this.used.map(({ format }) => format))].filter((format) => !builtIn.has(format));
    const idOf = (format: string): number => builtIn.get(format) ?? FIRST_FORMAT_ID + custom.indexOf(format);
    const style = (format: string, bold: boolean): string =>
      `<xf numFmtId="${idOf(format)}" fontId="${Number(bold)}" fillId="0" borderId="0"`;
    const parts = [
      list(
        'numFmts',
        custom.map((format) => `<numFmt numFmtId="${idOf(format)}" formatCode="${escaped(format)}"/>`),
      ),
      list(
        'fonts',
        ['', '<b/>'].map((weight) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`),
      ),
      // Excel reserves these two.
      list(
        'fills',
        ['none', 'gray125'].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`),
      ),
      list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
      list('cellStyleXfs', [`${style('General', false)}/>`]),
      list(
        'cellXfs',
        this.used.map(({ format, bold }) => `${style(format, bold)} xfId="0" applyNumberFormat="1" applyFont="1"/>`),
      ),
      list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
    ];
    return `<styleSheet ${MAIN}>${parts.join('')}</styleSheet>`;
  }
}
