import fs from 'node:fs';
import path from 'node:path';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';

const read = (file) => fs.readFileSync(path.join(import.meta.dirname, '../..', file), 'utf8');
const [KB, MB] = [2 ** 10, 2 ** 20];
const MODEL = 'lambdas/runtime/model';

/** How a row of the page begins, the constant that it states, and the unit. Most are private to their files. */
const STATED = [
  ['A YAML file', 'cdk/compiler/load/load.ts', 'MAX_MEGABYTES'],
  ['Lists and maps', 'cdk/compiler/load/structure.ts', 'MAX_DEPTH'],
  ['Steps within', 'cdk/compiler/steps/read.ts', 'MAX_DEPTH'],
  ['The state machine', 'cdk/compiler/process/process.ts', 'DEFINITION_BYTES', MB],
  ['A formula in a process', 'cdk/compiler/formula/parse.ts', 'MAX_LENGTH'],
  ['A formula in a process', `${MODEL}/formula/xqueryx.ts`, 'MAX_DEPTH'],
  ['A formula in a mapping', `${MODEL}/transform/parse.ts`, 'MAX_LENGTH'],
  ['A formula in a mapping', `${MODEL}/transform/parse.ts`, 'MAX_DEPTH'],
  ['A body', `${MODEL}/limits.ts`, 'INPUT_BYTES', KB],
  ['Nesting of input', 'lambdas/gateway/given.ts', 'MAX_DEPTH'],
  ['An `Idempotency-Key`', 'lambdas/gateway/call.ts', 'MAX_KEY_LENGTH'],
  ['The wait', `${MODEL}/limits.ts`, 'ANSWER_SECONDS'],
  ["A step's result", `${MODEL}/limits.ts`, 'RESULT_BYTES', KB],
  ['All that one step', `${MODEL}/limits.ts`, 'STATE_BYTES', KB],
  ["A Standard run's", `${MODEL}/limits.ts`, 'HISTORY_EVENTS'],
  ['A step, unless', `${MODEL}/limits.ts`, 'LAMBDA_SECONDS', 60],
  ['Rounds at once over a list', `${MODEL}/limits.ts`, 'INLINE_CONCURRENCY'],
  ['Rounds at once over a source', 'cli/local/engine/interpreter/distributed-map.ts', 'MOST_ROUNDS'],
  ['The rows of a loop', 'lambdas/spool/lines.ts', 'SPOOL_BYTES', 1e9],
  ["A formula's time", 'lambdas/runtime/formula/query.ts', 'MAX_MILLISECONDS', 1000],
  ["A formula's values", 'lambdas/runtime/formula/items.ts', 'MAX_ITEMS'],
  ["A formula's values", 'lambdas/runtime/formula/items.ts', 'MAX_TEXT_LENGTH'],
  ['A formula that runs in', 'cli/local/engine/jsonata/meter.ts', 'LONGEST_ARRAY'],
  ['The time to resume', `${MODEL}/limits.ts`, 'RESUME_DAYS'],
  ['Nesting of JSON', `${MODEL}/nesting.ts`, 'DEEPEST_DATA'],
  ['XML', 'lambdas/runtime/model/xml/parse.ts', 'MAX_ELEMENTS'],
  ['XML', 'lambdas/runtime/model/xml/parse.ts', 'MAX_DEPTH'],
  ['A CSV row', 'lambdas/runtime/csv/records.ts', 'RECORD_BYTES', MB],
  ['A JSON item', 'lambdas/runtime/files/json-items.ts', 'ITEM_LENGTH', MB],
  ['A JSON record', 'lambdas/run-task/sources/long-numbers.ts', 'MOST_MEGABYTES'],
  ['An `.xlsx`', 'lambdas/runtime/files/workbook/open.ts', 'MOST_MEGABYTES'],
  ['An `.xlsx`', 'lambdas/runtime/files/workbook/table.ts', 'MOST_CELLS'],
  ['An `.xlsx`', 'lambdas/runtime/files/workbook/xlsx.ts', 'MOST_SHEET_BYTES', MB],
  ['An `.xlsx`', 'lambdas/runtime/files/workbook/package.ts', 'MOST_PART_BYTES', MB],
  ['An `.xls`', 'lambdas/runtime/files/workbook/open.ts', 'MOST_BINARY_MEGABYTES'],
  ['An Excel file that is written', 'lambdas/runtime/files/workbook/write.ts', 'MOST_SHEET_BYTES', MB],
  ['An Excel file that is written', 'lambdas/run-task/targets/xlsx.ts', 'MOST_ROWS'],
  ['An Excel file that is written', 'lambdas/run-task/targets/xlsx.ts', 'MOST_COLUMNS'],
  ['An Excel file that is written', 'lambdas/run-task/targets/xlsx.ts', 'MOST_CHARACTERS'],
  ['A parameter file', 'lambdas/run-task/small-text.ts', 'MOST_MEGABYTES'],
  ['A reply', 'lambdas/runtime/service/http.ts', 'BODY_MEGABYTES'],
  ['Redirects', 'lambdas/runtime/service/redirect.ts', 'MAX_REDIRECTS'],
  ['An e-mail', 'lambdas/send-email/compose.ts', 'MAX_RECIPIENTS'],
  ['An e-mail', 'lambdas/send-email/compose.ts', 'MESSAGE_BYTES', MB],
  ['An imported file', 'cli/importer/api/openapi/document.ts', 'YAML_MEGABYTES'],
  ['An imported file', 'cli/importer/unpack.ts', 'LIMITS.fileMegabytes'],
  ['A zip', 'cli/importer/unpack.ts', 'LIMITS.zipMegabytes'],
  ['A zip', 'cli/importer/unpack.ts', 'LIMITS.zipDepth'],
  ['One import', 'cli/importer/unpack.ts', 'LIMITS.files'],
  ['One import', 'cli/importer/unpack.ts', 'LIMITS.totalMegabytes'],
  ['Free space', 'cli/local/room.ts', 'RESERVE_BYTES', MB],
];

test.each(STATED)('the row "%s" agrees with %s %s', (label, file, name, unit = 1) => {
  const [declaration] = new RegExp(`const ${name.split('.')[0]} = [^;]+;`).exec(read(file));
  const row = read('docs/limits.md')
    .split('\n')
    .find((line) => line.startsWith(`| ${label}`));
  const stated = row.split('|')[2].replaceAll(',', '').match(/\d+/g).map(Number);
  expect(stated).toContain(runInNewContext(declaration + name) / unit);
});
