import { createReadStream, statSync } from 'node:fs';
import { Document, isScalar } from 'yaml';
import { z } from 'zod';
import { readCsv } from '#formats/csv/read.ts';
import { invalidData } from '#formats/decode.ts';
import { fileRows } from '#formats/rows.ts';
import { fileFormatKeys } from '#formats/schema.ts';
import { readableBytes } from '#formats/signatures.ts';
import { CommandError } from '#model/command.ts';
import { FaultError } from '#model/fault.ts';
import { type FileFormat, requireFormat } from '#model/files.ts';
import { isObject, type Json } from '#model/json.ts';
import type { Command } from '../command.ts';
import { inferSchema, type Schema } from '../schema/infer.ts';

export default {
  usage(usage) {
    usage
      .argument('<sample>', 'a CSV, JSON or JSON lines file')
      .option('--format <name>', 'csv, json or jsonl (default: by the extension)')
      .option('--delimiter <text>', 'what stands between the columns (default: found)')
      .option('--quote <character>', 'the character around values, or none (default: ")')
      .option('--escape <character>', 'the character that makes the next one plain text')
      .option('--repeated-headers <skip|keep>', 'what a row is that repeats the header')
      .option('--subtotals <skip|keep>', 'what a row of totals within the table is')
      .option('--encoding <name>', 'the encoding, if not UTF-8')
      .option('--skip <lines>', 'how many lines stand above the table (default: found)', Number)
      .option('--footer <rows>', 'how many rows stand below it, such as totals', Number)
      .option('--header', 'a row names the columns, even if the names look like values')
      .option('--no-header', 'no row names the columns');
  },
  async run([file = ''], options) {
    const given = z.object(fileFormatKeys).safeParse(options);
    const [issue] = given.error?.issues ?? [];
    if (!given.success) throw new CommandError(`--${issue?.path.join()}: ${issue?.message}`, 2);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new CommandError(`There is no file ${file}.`, 2);

    const { notes, ...found } = await schemaOf(file, given.data).catch((error: unknown) => {
      throw error instanceof FaultError ? new CommandError(error.message) : error;
    });
    const json = { ...given.data, ...(given.data.quote === '' && { quote: 'none' }), ...found };
    const document = new Document(json);
    for (const [name, note] of Object.entries(notes)) {
      const type = document.getIn(['fields', name], true);
      if (isScalar(type)) type.comment = ` ${note}`;
    }
    return { json, text: document.toString().trimEnd() };
  },
} satisfies Command;

async function schemaOf(file: string, format: FileFormat): Promise<Schema> {
  const kind = requireFormat(file, format, 'read');
  if (kind !== 'csv') return inferSchema([], rowEntries(file, format), { typed: kind !== 'xlsx' });
  const { layout, rows } = await readCsv(readableBytes(createReadStream(file), file, format), { ...format, file });
  if (layout.names.length === 0) throw invalidData(file, undefined, 'The file is empty.');
  async function* entries(): AsyncIterable<[string, Json][]> {
    for await (const { values } of rows) yield layout.names.map((name, at) => [name, values[at] ?? null]);
  }
  return inferSchema(layout.names, entries(), { typed: false, delimiter: layout.delimiter });
}

async function* rowEntries(file: string, format: FileFormat): AsyncIterable<[string, Json][]> {
  for await (const { line, value } of fileRows(createReadStream(file), file, format)) {
    if (!isObject(value)) throw invalidData(file, line, 'The item is not a row with named fields.');
    yield Object.entries(value);
  }
}
