// A workbook of one sheet, written as a stream. Its text is inline, so nothing is held in memory.

import { createWriteStream } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { TextReader, ZipWriter } from '@zip.js/zip.js';
import { FaultError } from '#model/fault.ts';
import { textStream } from '#platform/files/streams.ts';

export type Cell = {
  readonly value: string | number | boolean;
  /** A number format, such as `0.00`. */
  readonly format?: string | undefined;
  readonly bold?: boolean;
} | null;

interface NewSheet {
  readonly name: string;
  /** Of each column, in characters. */
  readonly widths: readonly number[];
  readonly rows: AsyncIterable<readonly Cell[]>;
}

const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
/** Lower numbers are built in. */
const FIRST_FORMAT_ID = 164;

export async function writeWorkbook(file: string, sheet: NewSheet): Promise<void> {
  // Excel is particular about the 64-bit form of zip.
  const zip = new ZipWriter(Writable.toWeb(createWriteStream(file)), { useWebWorkers: false, zip64: false });
  const add = (part: string, xml: string): Promise<unknown> => zip.add(part, new TextReader(PROLOG + xml));
  const styles = new Styles();
  await add(
    '[Content_Types].xml',
    contentTypes({ workbook: 'sheet.main', styles: 'styles', 'worksheets/sheet1': 'worksheet' }),
  );
  await add('_rels/.rels', relationships({ officeDocument: 'xl/workbook.xml' }));
  await add('xl/_rels/workbook.xml.rels', relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }));
  const sheets = `<sheets><sheet name="${escaped(sheet.name)}" sheetId="1" r:id="worksheet"/></sheets>`;
  await add('xl/workbook.xml', `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}">${sheets}</workbook>`);
  await zip.add('xl/worksheets/sheet1.xml', Readable.toWeb(textStream(sheetXml(sheet, styles))) as ReadableStream);
  await add('xl/styles.xml', styles.xml());
  await zip.close();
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

/** What a zip without 64-bit sizes holds in one part. */
const MOST_SHEET_BYTES = 4000 * 2 ** 20;

async function* sheetXml({ widths, rows }: NewSheet, styles: Styles): AsyncIterable<string> {
  const letters = widths.map((_, column) => lettersOf(column));
  const columns = widths.map((width, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`);
  yield `${PROLOG}<worksheet ${MAIN}>${columns.length > 0 ? `<cols>${columns.join('')}</cols>` : ''}<sheetData>`;
  let [line, bytes] = [0, 0];
  for await (const row of rows) {
    line++;
    const cells = row.map((cell, at) =>
      cell ? `<c r="${letters[at]}${line}" s="${styles.indexOf(cell)}"${contentOf(cell.value)}</c>` : '',
    );
    const xml = `<row r="${line}">${cells.join('')}</row>`;
    bytes += Buffer.byteLength(xml);
    if (bytes > MOST_SHEET_BYTES)
      throw new FaultError('Data.TooLarge', 'A sheet can be at most 4,000 MB unpacked. Write CSV or Parquet.');
    yield xml;
  }
  yield '</sheetData></worksheet>';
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
