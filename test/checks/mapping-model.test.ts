// Random mappings on awkward rows give what a plain row-by-row interpreter gives.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { taskProject } from '../support/mapping.ts';
import { RandomMapping } from './model/steps.ts';
import { formatNumber, OutOfModel, parseNumber } from './model/values.ts';
import { randomOf, seeds } from './random.ts';

/** Undefined where the values outgrow the model. */
function randomCase(seed) {
  const random = randomOf(seed);
  const mapping = new RandomMapping(random, 'in');
  try {
    const first = mapping.flow(random.int(1, 4));
    // A second flow from the same rows makes the engine keep them.
    const outputs = random.bool() ? [first] : [first, mapping.flow(random.int(1, 2), first)];
    for (const { name } of outputs)
      mapping.steps.push({ from: name, write: { connection: 'Files', path: `${name}.jsonl` } });
    return { mapping, outputs };
  } catch (error) {
    if (error instanceof OutOfModel) return undefined;
    throw error;
  }
}

/** By value: the model does not know how many places a number is written with, or whether a day has its midnight. */
function readRows(text, fields) {
  const exact = text.replace(/"(?:[^"\\]|\\.)*"|(-?[\d.]+)/g, (token, number) => (number ? `"${number}"` : token));
  const plain = (type, value) => {
    if (value === null || type === 'text') return value;
    return type === 'date' ? value.replace(/[T ]00:00:00$/, '') : formatNumber(parseNumber(value));
  };
  return exact
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line, (name, value) => (name ? plain(fields[name], value) : value)));
}

const printable = (rows) =>
  JSON.parse(JSON.stringify(rows, (_, value) => (typeof value === 'bigint' ? formatNumber(value) : value)));

test.for(seeds(40))('mapping %i gives the rows of the model', async (seed, { skip }) => {
  const { mapping, outputs } = randomCase(seed) ?? skip('The values outgrow the model.');
  const { steps, files, rejected } = mapping;
  const rejects = { connection: 'Files', path: 'rejects.csv', max: 1_000_000 };
  // With `rejects`, a mapping takes another way through the engine.
  const hasRejects = rejected > 0 ? seed % 4 > 0 || !mapping.mustFail : seed % 2 > 0;
  const yaml = stringify({ kind: 'mapping', name: 'm', ...(hasRejects && { rejects }), steps }, { lineWidth: 0 });
  const shown = [yaml, ...Object.entries(files).flat()].join('\n');
  const project = await taskProject(yaml, files);
  const run = await project.run('m');
  if (rejected > 0 && !hasRejects)
    return expect(run.fault?.reason ?? run.status, shown).toMatch(/"in-f\d+\.csv", line \d+: /);
  expect(run.fault, shown).toBeUndefined();
  for (const { name, fields, rows } of outputs)
    expect(readRows(project.text(`${name}.jsonl`), fields), shown).toEqual(printable(rows));
  expect(run.output.ErrorRows, shown).toBe(rejected);
});
