import { expect, test } from 'vitest';
import { readParameterFile } from './parameter-file.ts';

const TEXTS = Object.fromEntries(['A', 'B', 'C', 'D'].map((name) => [name, { type: 'text' }]));

test("in PowerCenter's file the narrowest scope wins, and in it the first line", () => {
  const text = `a comment
[Global]
$$A=global
$$B=global
$$C=global
$$D=global
[Sales.WF:Load]
$$A=workflow
$$B=workflow
[Sales.WF:Load.ST:Other]
$$C=other
[sales.wf:load.st:s_Orders]
$$a = x = "y"
$$A=second
$$D=
$PMSessionLogFile=x.log`;
  expect(readParameterFile(text, TEXTS, 'Sales.WF:Load.ST:s_Orders')).toEqual({
    values: { A: 'x = "y"', B: 'workflow', C: 'global', D: null },
  });
});

test("Informatica Cloud's headings match with or without their brackets", () => {
  const text = '#USE_SECTIONS\n[P].[F].[mct]\n$$A=task\n#$$B=comment\n[Global]\n$$A=global';
  for (const section of ['[P].[F].[mct]', 'P.F.mct'])
    expect(readParameterFile(text, TEXTS, section).values).toEqual({ A: 'task' });
  expect(readParameterFile(text, TEXTS, 'P.mct').otherSections).toEqual(['P.F.mct', 'Global']);
});

test('values get their types, and one that does not fit is named by its line', () => {
  const parameters = { N: { type: 'integer' }, At: { type: 'datetime' } };
  expect(readParameterFile('$$N=5\n$$At=01/31/2027 06:00:00', parameters).values).toEqual({
    N: 5,
    At: '2027-01-31T06:00:00',
  });
  expect(readParameterFile('\n$$N=five', parameters).misfit).toMatch(/^On line 2, \$\$N should be a whole number/);
});

test('a heading with a comment, or with no end, never gives its values to the section above', () => {
  const read = (heading) => readParameterFile(`[Global]\n${heading}\n$$A=test\n[Prod]\n$$B=prod`, TEXTS, 'Prod');
  for (const heading of ['[Test] # see [1]', '[P].[Test];old'])
    expect(read(heading)).toEqual({ values: { B: 'prod' } });
  expect(read('[Test').misfit).toBe('On line 2, the heading does not end in "]".');
});

test("a misspelt name in the task's own section is named, whatever wider scopes say", () => {
  const parameters = { City: { type: 'text' }, Least: { type: 'text' } };
  const read = (text, section = 'P.mct') => readParameterFile(text, parameters, section);
  const meant = 'On line 4, $$Cty is no parameter of the mapping. Did you mean $$City?';
  expect(read('[Global]\n$$City=Oslo\n[P.mct]\n$$Cty=Rome').misfit).toBe(meant);
  expect(read('\n\n[s_Load]\n$$Cty=', 'F.WF:w.ST:s_Load').misfit).toBe(meant);
  expect(readParameterFile('\n\n\n$$Cty=Rome', parameters)).toEqual({ values: {}, warning: meant });
  expect(read('[P.mct]\n$$Town=Rome\n$$Least=1').warning).toMatch(/line 2, \$\$Town .* no line sets \$\$City\./);
  for (const harmless of ['[P.mct]\n$$Cty=1\n$$City=2\n$$Least=3', '[Global]\n$$Cty=1\n[P.mct]\n$DBConnection=x'])
    expect(Object.keys(read(harmless))).toEqual(['values']);
});
