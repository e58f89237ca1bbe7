import { createReadStream, createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isTemporal } from '#model/column-types.ts';
import type { FileTarget } from '#model/mapping-steps.ts';
import { jsonObject, jsonText } from '../engine/json-text.ts';
import type { Selected } from './selection.ts';
import { formatted, type TargetFileWriter, writeLines } from './writer.ts';

function recordSql(target: FileTarget, columns: readonly Selected[]): string {
  const members = columns.map(
    ({ name, value }) =>
      [name, jsonText(target.dateFormat && isTemporal(value.type) ? formatted(value, target) : value)] as const,
  );
  return jsonObject(members).sql;
}

export const writeJsonLines: TargetFileWriter = (work, target, formulas, columns, file) =>
  writeLines(work, formulas, [recordSql(target, columns)], file, { newline: target.newline });

export const writeJsonList: TargetFileWriter = async (work, target, formulas, columns, file) => {
  const lines = work.duck.file();
  const count = await writeLines(work, formulas, [`${recordSql(target, columns)} || ','`], lines, { newline: '\n' });
  const { size } = await fs.stat(lines);
  async function* list(): AsyncIterable<Buffer | string> {
    yield '[\n';
    // Up to the last record's comma and line end.
    if (size > 0) yield* createReadStream(lines, { end: size - 3 });
    yield size > 0 ? '\n]\n' : ']\n';
  }
  await pipeline(list(), createWriteStream(file));
  return count;
};
