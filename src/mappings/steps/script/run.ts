import fs from 'node:fs/promises';
import { convert, withOffset } from '#expressions/convert.ts';
import { around, type SqlValue } from '#expressions/value.ts';
import { isZoned, TEXT } from '#model/column-types.ts';
import { store } from '../../engine/execute.ts';
import { jsonObject, jsonText } from '../../engine/json-text.ts';
import { fieldValue } from '../../engine/rows.ts';
import { runSnippet } from '../../engine/snippet.ts';
import type { RunStep } from '../../task/work.ts';
import type { ScriptPlan } from './check.ts';

/**
 * The wrapper around the user's module. It is a string, because it runs in another process and must survive bundling.
 */
const HARNESS = String.raw`
const fs = require('node:fs');
const [script, input, output, outcome, makes] = process.argv.slice(1);
const fields = JSON.parse(makes);
const file = fs.openSync(output, 'w');
let [position, pending] = [null, ''];

function textOf(value, { type }) {
  if (value === undefined || value === null) return null;
  if (type.kind === 'json') return JSON.stringify(value);
  if (value instanceof Date) return value.toISOString();
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

function generateRow(values = {}) {
  const stray = Object.keys(values).find((key) => !fields.some(({ name }) => name === key));
  if (stray !== undefined) throw new Error('generateRow: "' + stray + '" is not one of the fields under "output"');
  pending += JSON.stringify([position, ...fields.map((field) => textOf(values[field.name], field))]) + '\n';
  if (pending.length < 65536) return;
  fs.writeFileSync(file, pending);
  pending = '';
}

async function main() {
  const { onInputRow, onEndOfData } = require(script);
  for await (const line of require('node:readline').createInterface({ input: fs.createReadStream(input) })) {
    const { at, row } = JSON.parse(line);
    position = at;
    await onInputRow(row, generateRow);
  }
  position = null;
  await onEndOfData?.(generateRow);
  fs.writeFileSync(file, pending);
}

main()
  .then(() => [], (error) => [position, String(error)])
  .then((ending) => fs.writeFileSync(outcome, JSON.stringify(ending)))
  .then(() => process.exit());`;

export const run: RunStep<ScriptPlan> = async ({ code, output }, given, work) => {
  const module = `${work.duck.file()}.cjs`;
  await fs.writeFile(module, code);
  const rows = await store(work, given);
  const row = jsonObject(rows.fields.map((field) => [field.name, exactJson(fieldValue(field))]));
  const line = jsonObject([
    ['at', jsonText({ sql: `${rows.order}::VARCHAR`, type: TEXT })],
    ['row', row],
  ]).sql;
  return runSnippet(work, rows, {
    command: process.execPath,
    before: ['-e', HARNESS, module],
    after: [JSON.stringify(output)],
    // From Node 24 on, `readline` also splits lines at U+2028 and U+2029, which JSON leaves unescaped.
    line: String.raw`replace(replace(${line}, chr(8232), '\u2028'), chr(8233), '\u2029')`,
    makes: output,
  });
};

/** As everywhere in Stepgate, a number that a double cannot hold travels as text. */
function exactJson(value: SqlValue): SqlValue {
  if (isZoned(value.type)) return jsonText(withOffset(value));
  if (value.type.kind !== 'bigint' && value.type.kind !== 'decimal') return jsonText(value);
  const text = convert(value, TEXT);
  const digits = `length(trim(regexp_replace(${text.sql}, '\\D', '', 'g'), '0'))`;
  return around(
    [value],
    TEXT,
    `CASE WHEN ${digits} > 15 OR abs(${value.sql}) > 9e15 THEN ${jsonText(text).sql} ELSE ${jsonText(value).sql} END`,
  );
}
