import { isNumeric, isTemporal } from '#model/column-types.ts';
import type { DeclaredField } from '#model/mapping-steps.ts';
import { isBlankCell } from '../csv/header.ts';
import { decode, invalidData } from '../decode.ts';
import type { Bytes, ReadOptions, TableRow, TextTable } from '../format.ts';

const MAX_LINE_LENGTH = 8 * 2 ** 20;

interface Line {
  readonly number: number;
  readonly text: string;
  /** It is the file's last, and has no line end. */
  readonly unterminated: boolean;
}

/** Widths count characters. Unless `trim` says so, the spaces that fill a field are no part of its value. */
export function read(bytes: Bytes, options: ReadOptions): TextTable {
  const { file, fields, encoding } = options;
  let total = 0;
  const positions = fields.map((field) => {
    const { at = total + 1, width = 0 } = field;
    total = Math.max(total, at - 1 + width);
    return { field, start: at - 1, end: at - 1 + width };
  });

  let areLinesFull: boolean | undefined;
  function rowOf({ number, text, unterminated }: Line): TableRow {
    const characters = [...text];
    if (!isBlankCell(characters.slice(total).join(''))) {
      const cause = `The line has ${[...text.trimEnd()].length} characters, but the widths add up to ${total}.`;
      throw invalidData(file, number, cause);
    }
    const cells = positions.map(({ field, start, end }) => {
      const written = characters.slice(start, end).join('');
      const problem = truncation(written, end - characters.length, field, options);
      if (problem === undefined) return cellOf(written, field, options);
      throw invalidData(file, number, problem);
    });
    const isFull = characters.length >= total;
    if (unterminated && !isFull && areLinesFull && !options.shortLines) {
      const cause = `The file ends after ${characters.length} of the line's ${total} characters, with no line end. Was it cut short? If it is whole, set "shortLines: true".`;
      throw invalidData(file, number, cause);
    }
    areLinesFull = isFull && areLinesFull !== false;
    return { line: number, values: cells };
  }

  async function* rows(): AsyncIterable<TableRow> {
    for await (const line of records(linesOf(decode(bytes, file, encoding), file), options)) yield rowOf(line);
  }
  return { names: fields.map(({ column }) => column), rows: rows() };
}

/** Splits text into batches of lines. Avoids `readline`, which from Node 24 on also ends a line at U+2028. */
async function* linesOf(chunks: AsyncIterable<string>, file: string): AsyncIterable<Line[]> {
  let [partial, afterReturn, count] = ['', false, 0];
  for await (const chunk of chunks) {
    const [first = '', ...rest] = chunk.slice(Number(afterReturn && chunk.startsWith('\n'))).split(/\r\n?|\n/);
    const lines = [partial + first, ...rest];
    [partial, afterReturn] = [lines.pop() ?? '', chunk.endsWith('\r')];
    yield lines.map((text) => ({ number: ++count, text, unterminated: false }));
    if (partial.length > MAX_LINE_LENGTH)
      throw invalidData(
        file,
        undefined,
        `A line is longer than ${MAX_LINE_LENGTH / 2 ** 20} MB. Each record needs a line end.`,
      );
  }
  yield [{ number: count + 1, text: partial, unterminated: true }];
}

/** The non-blank lines between the header and the footer. */
async function* records(
  lines: AsyncIterable<readonly Line[]>,
  { skip = 0, header, footer = 0 }: ReadOptions,
): AsyncIterable<Line> {
  const pending: Line[] = [];
  let isHeader = header;
  for await (const batch of lines) {
    for (const line of batch) {
      if (line.number <= skip || isBlankCell(line.text)) continue;
      if (!isHeader) pending.push(line);
      isHeader = false;
    }
    yield* pending.splice(0, Math.max(0, pending.length - footer));
  }
}

/**
 * Why a field that is `missing` characters short cannot be read, if so. Editors strip trailing spaces, which is
 * harmless for text, but a truncated number or date may parse as a different value.
 */
function truncation(
  written: string,
  missing: number,
  field: DeclaredField,
  { shortLines }: ReadOptions,
): string | undefined {
  const { name, type, picture } = field;
  // A blank may take the place of a sign.
  if (missing <= (picture && /^S/i.test(picture) ? 1 : 0)) return undefined;
  const isNumber = picture !== undefined || (type ? isNumeric(type) : /^\s+[+-]?\d[\d.,]*$/.test(written));
  if (!isNumber && !(type && isTemporal(type))) return undefined;
  const cause = `The line ends ${written ? 'within' : 'before'} the ${isNumber ? 'number' : 'date'} "${name}". Was the file cut short?`;
  // A zero-padded number always fills its whole width.
  if (isNumber && (picture ? /^[+-]?\d+$/ : /^[+-]?0\d+$/).test(written)) return cause;
  return shortLines ? undefined : `${cause} If its lines lack only spaces at their end, set "shortLines: true".`;
}

function cellOf(written: string, { picture }: DeclaredField, { trim = 'both', nullAs }: ReadOptions): string | null {
  const isNull = nullAs !== undefined && written.startsWith(nullAs) && written.replaceAll(nullAs, '').trim() === '';
  const text = { both: written.trim(), end: written.trimEnd(), none: written }[trim];
  if (isNull || text === '') return null;
  return picture ? readPicture(text, picture) : text;
}

/**
 * Signed overpunch: the last digit 0 to 9 as a mainframe writes it when positive and when negative, and as ASCII
 * systems do.
 */
const OVERPUNCHED = ['{ABCDEFGHI', '}JKLMNOPQR', 'pqrstuvwxy'];

/** Decodes `written` to plain digits. Invalid text is returned unchanged, for the type's parser to reject. */
function readPicture(written: string, picture: string): string {
  const [, before = '', body = '', last = '', after = ''] =
    /^\s*([+-]?)(\d*)([\d{}A-Rp-y])([+-]?)\s*$/.exec(written) ?? [];
  if (last === '') return written;
  const zone = OVERPUNCHED.findIndex((digits) => digits.includes(last));
  const fraction = picture.toUpperCase().split('V')[1] ?? '';
  const scale = [...fraction.matchAll(/9(?:\((\d+)\))?/g)].reduce((sum, [, count = 1]) => sum + Number(count), 0);
  const digits = `${body}${OVERPUNCHED[zone]?.indexOf(last) ?? last}`.padStart(scale + 1, '0');
  const sign = zone > 0 || before === '-' || after === '-' ? '-' : '';
  return scale === 0 ? sign + digits : `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
