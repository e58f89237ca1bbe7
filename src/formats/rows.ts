import { FaultError } from '#model/fault.ts';
import { type FileFormat, formatOf, type Notation } from '#model/files.ts';
import { isObject, type Json, type JsonObject, plainText } from '#model/json.ts';
import { matchName, own } from '#model/names.ts';
import { readCsv } from './csv/read.ts';
import { decode, invalidData } from './decode.ts';
import { type JsonItem, jsonItems } from './json/items.ts';
import { jsonParser } from './values/parse.ts';

/** The rows of a CSV, JSON or JSON lines file of any size, or of a workbook, with the declared fields converted. */
export async function* fileRows(
  bytes: AsyncIterable<Uint8Array>,
  file: string,
  options: FileFormat,
  onColumns?: (names: readonly string[]) => Promise<void>,
): AsyncIterable<JsonItem> {
  const format = formatOf(file, options);
  const expected = Object.keys(options.fields ?? {});
  if (format === 'csv') {
    const { layout, rows } = await readCsv(bytes, { ...options, file, expected });
    await onColumns?.(layout.names);
    const convert = converter(file, options, { ...options, delimiter: layout.delimiter });
    for await (const { line, values } of rows) {
      yield {
        line,
        value: convert(Object.fromEntries(layout.names.map((name, at) => [name, values[at] ?? null])), line),
      };
    }
  } else if (format === 'xlsx') {
    const { readSheet } = await import('./workbook/table.ts');
    const { names, rows } = await readSheet(bytes, { ...options, file, expected });
    await onColumns?.(names);
    const convert = converter(file, options, { ...options, delimiter: undefined });
    for await (const batch of rows) {
      for (const { line, values } of batch)
        yield { line, value: convert(Object.fromEntries(names.map((name, at) => [name, values[at] ?? null])), line) };
    }
  } else if (format === 'json' || format === 'jsonl') {
    const convert = converter(file, options, options);
    for await (const { line, value } of jsonItems(decode(bytes, file, options.encoding), file, format === 'json')) {
      if (expected.length === 0) yield { line, value };
      else if (isObject(value)) yield { line, value: convert(respelt(value, expected), line) };
      else throw invalidData(file, line, 'The item is not a row with named fields.');
    }
  } else {
    throw new FaultError(
      'Input.Invalid',
      `"${file}" is ${format}, which only a mapping reads. Let one write it as .jsonl to the Stage.`,
    );
  }
}

/** The row with the declared spelling of each declared name. */
function respelt(row: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(row).map(([name, value]) => {
      const declared = matchName(name, names);
      return [declared === undefined || Object.hasOwn(row, declared) ? name : declared, value];
    }),
  );
}

/** It changes the row that it is given. */
function converter(
  file: string,
  { fields = {} }: FileFormat,
  notation: Notation,
): (row: JsonObject, line: number) => Json {
  const parsers = Object.entries(fields).map(([name, type]) => [name, jsonParser(type, notation)] as const);
  return (row, line) => {
    for (const [name, parse] of parsers) {
      const given = own(row, name) ?? null;
      const value = parse(given);
      if (typeof value === 'object' && value !== null)
        throw invalidData(file, line, `${name}: "${plainText(given).slice(0, 200)}" ${value.reason}.`);
      row[name] = value;
    }
    return row;
  };
}
