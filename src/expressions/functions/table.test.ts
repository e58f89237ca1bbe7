import { describe, expect, test } from 'vitest';
import { formulaRunner } from '#test/support/formula.ts';
import { FUNCTION_GROUPS } from './table.ts';

const run = await formulaRunner();
const FOUR_ROWS = { 'qty integer': ['10', '60', null, '20'] };

const INTRODUCTIONS = {
  Aggregates:
    'For the `aggregate` step. They skip NULLs and the rows that `filter` turns away; with no value left, all but COUNT give NULL. The examples are of a group whose `qty` is 10, 60, NULL and 20.',
  'From row to row':
    'The examples give the results for four rows whose `qty` is 10, 60, NULL and 20, with `$$Mark` at 15. `$$Mark` itself keeps its start value all through a run.',
};

describe.each(Object.entries(FUNCTION_GROUPS))('%s', (group, functions) => {
  test.each(functions.flatMap(({ examples }) => Object.entries(examples)))('%s gives %s', async (formula, result) => {
    if (group === 'From row to row') {
      expect((await run(formula, FOUR_ROWS)).map((value) => value ?? 'NULL').join(', ')).toBe(result);
    } else {
      expect(await (group === 'Aggregates' ? run(formula, FOUR_ROWS, { groupedBy: [] }) : run(formula))).toEqual([
        result,
      ]);
    }
  });
});

test('the reference page lists every function, with its examples', async () => {
  const code = (text) => `\`${text}\``;
  const shown = (result) => {
    if (result === null) return 'NULL';
    if (result === '') return 'empty text';
    return result.startsWith('fails: ') ? `the row fails: ${code(result.slice(7))}` : code(result);
  };
  const entry = ({ signature, summary, examples }) => [
    `### ${signature.split('(')[0]}`,
    `${code(signature)}: ${summary}`,
    Object.entries(examples)
      .map(([formula, result]) => `- ${code(formula)} → ${shown(result)}`)
      .join('\n'),
  ];
  const sections = Object.entries(FUNCTION_GROUPS).flatMap(([group, functions]) => [
    `## ${group}`,
    INTRODUCTIONS[group] ?? [],
    ...functions.map(entry),
  ]);
  const page = [
    '<!-- Generated from src/expressions/functions: npx vitest run transform/functions --update -->',
    '# Mapping functions',
    'The functions of [mapping formulas](../guides/mapping-formulas.md). An argument is converted to the type that is shown; `?` marks one that may be left out, and `...` one that may be repeated. A NULL argument gives NULL unless the entry says otherwise. Every example runs as a test.',
    ...sections.flat(),
  ];
  await expect(`${page.join('\n\n')}\n`).toMatchFileSnapshot('../../../docs/reference/mapping-functions.md');
});
