import { createReadStream } from 'node:fs';
import { isBlank } from '#formats/csv/header.ts';
import { decode, invalidData } from '#formats/decode.ts';
import { readPicture } from '#formats/fixed/picture.ts';
import { isNumeric, isTemporal, TEXT } from '#model/column-types.ts';
import type { DeclaredField, FileSource } from '#model/mapping-steps.ts';
import type { TextRow } from '../engine/duck.ts';
import { inBatches, intake } from '../engine/intake.ts';
import { rowsOf } from '../engine/rows.ts';
import type { FileReader } from './reader.ts';

const LINE_LENGTH = 8 * 2 ** 20;

interface Line {
  readonly number: number;
  readonly text: string;
}

/** Widths count characters. Unless `trim` says so, the spaces that fill a field are no part of its value. */
export const readFixed: FileReader = async ({ duck, origins, signal }, source, { path, disk }) => {
  let total = 0;
  const places = source.fields.map((field) => {
    const { at = total + 1, width = 0 } = field;
    total = Math.max(total, at - 1 + width);
    return { field, start: at - 1, end: at - 1 + width };
  });

  function rowOf({ number, text }: Line): TextRow {
    const characters = [...text];
    if (!isBlank(characters.slice(total).join(''))) {
      const cause = `The line has ${[...text.trimEnd()].length} characters, but the widths add up to ${total}.`;
      throw invalidData(path, number, cause);
    }
    const cells = places.map(({ field, start, end }) => {
      const written = characters.slice(start, end).join('');
      const cut = cutOf(written, end - characters.length, field, source);
      if (cut === undefined) return cellOf(written, field, source);
      throw invalidData(path, number, cut);
    });
    return [String(number), ...cells];
  }

  const lines = linesOf(decode(createReadStream(disk, { signal }), path, source.encoding), path);
  const fields = source.fields.map(({ column }) => ({ name: column, sql: duck.name(), type: TEXT }));
  const sql = await intake(
    duck,
    ['line', ...fields.map((field) => field.sql)],
    inBatches(records(lines, source), rowOf),
  );
  const origin = origins.add({ name: path, unit: 'line' });
  return rowsOf(duck, sql, fields, () => origin('line'));
};

/** Not by `readline`, which from Node 24 on also ends a line at U+2028. */
async function* linesOf(pieces: AsyncIterable<string>, file: string): AsyncIterable<string[]> {
  let [begun, afterReturn] = ['', false];
  for await (const piece of pieces) {
    const [first = '', ...rest] = piece.slice(Number(afterReturn && piece.startsWith('\n'))).split(/\r\n?|\n/);
    const lines = [begun + first, ...rest];
    [begun, afterReturn] = [lines.pop() ?? '', piece.endsWith('\r')];
    yield lines;
    if (begun.length > LINE_LENGTH)
      throw invalidData(
        file,
        undefined,
        `A line is longer than ${LINE_LENGTH / 2 ** 20} MB. Each record needs a line end.`,
      );
  }
  yield [begun];
}

/** The lines between the header and the footer, but for blank ones. */
async function* records(
  lines: AsyncIterable<readonly string[]>,
  { skip = 0, header, footer = 0 }: FileSource,
): AsyncIterable<Line> {
  const held: Line[] = [];
  let [number, isHeader] = [0, header];
  for await (const batch of lines) {
    for (const text of batch) {
      if (++number <= skip || isBlank(text)) continue;
      if (!isHeader) held.push({ number, text });
      isHeader = false;
    }
    yield* held.splice(0, Math.max(0, held.length - footer));
  }
}

/**
 * Why a field that lacks `missing` characters cannot be read, if it cannot. Editors drop the spaces at the end of a line,
 * which does text no harm. What is left of a number or a date may be another one.
 */
function cutOf(written: string, missing: number, field: DeclaredField, { shortLines }: FileSource): string | undefined {
  const { name, type, picture } = field;
  // A blank may stand in place of a sign.
  if (missing <= (picture && /^S/i.test(picture) ? 1 : 0)) return undefined;
  const isNumber = picture !== undefined || (type ? isNumeric(type) : /^\s+[+-]?\d[\d.,]*$/.test(written));
  if (!isNumber && !(type && isTemporal(type))) return undefined;
  const cause = `The line ends ${written ? 'within' : 'before'} the ${isNumber ? 'number' : 'date'} "${name}". Was the file cut short?`;
  // A number that is filled with zeros takes its whole width in any file.
  if (isNumber && (picture ? /^[+-]?\d+$/ : /^[+-]?0\d+$/).test(written)) return cause;
  return shortLines ? undefined : `${cause} If its lines lack only spaces at their end, set "shortLines: true".`;
}

function cellOf(written: string, { picture }: DeclaredField, { trim = 'both', nullAs }: FileSource): string | null {
  const isNull = nullAs !== undefined && written.startsWith(nullAs) && written.replaceAll(nullAs, '').trim() === '';
  const text = { both: written.trim(), end: written.trimEnd(), none: written }[trim];
  if (isNull || text === '') return null;
  return picture ? readPicture(text, picture) : text;
}
