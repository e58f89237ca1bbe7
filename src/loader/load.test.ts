import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { compile } from '#compiler/compile.ts';
import { scratchFolder } from '#test/support/cli.ts';
import { buildText, compileText, onlyProblem } from '#test/support/compile.ts';
import { formatProblem } from './problems/problem.ts';

const lookup = (values) => `kind: lookup\nname: L\nvalues:\n  ${values}\n`;

describe('a value', () => {
  it.each([
    '01234',
    '1.10',
    '7e2',
    '0x1F',
    '+442079460000',
    '9007199254740993',
    'NULL',
    'True',
    '2020-04-16',
    '12:30',
    'no',
  ])('keeps the characters of %s', (written) => {
    expect(buildText(lookup(`a: ${written}`)).manifest.lookups.L).toEqual({ a: written });
  });

  it.each([
    ['a: 5 #five', 5],
    ['a: text # a comment', 'text'],
    ['a: text  #a comment', 'text'],
    ['a: C#', 'C#'],
    ['a: two\n    lines', 'two lines'],
    ['a: He said “no”.', 'He said “no”.'],
    ['b: &same text\n  a: *same', 'text'],
  ])('is left alone in %j', (written, value) => {
    expect(buildText(lookup(written)).manifest.lookups.L.a).toEqual(value);
  });

  it.each([
    ['yaml-tag', 'a: ! ISNULL(x)', '"! ISNULL(x)"'],
    ['yaml-tag', 'a: !ISNULL(x) AND y', '"!ISNULL(x) AND y"'],
    ['yaml-tag', 'a: !ISNULL(x)', '"!ISNULL(x)"'],
    ['yaml-tag', 'a: &more text', '"&more text"'],
    ['cut-at-hash', 'a: Order #{$input.id}', '"Order #{$input.id}"'],
    ['cut-at-hash', 'a: Order # {$input.id}', '"Order # {$input.id}"'],
    ['cut-at-hash', 'a: Invoice #42 is due', '"Invoice #42 is due"'],
    ['cut-at-hash', "a: = 'Vehicle # ' || $input.vin", `"= 'Vehicle # ' || $input.vin"`],
    ['cut-at-hash', 'a: #ff0000', '"#ff0000"'],
    ['split-at-comma', 'a: { b: = concat($x, $y), c: 1 }', '"= concat($x, $y)"'],
    ['split-at-comma', "a: { b: = concat($x, ' ', $y) }", `"= concat($x, ' ', $y)"`],
    ['split-at-comma', "a: { b: = lookup('A', 'B') }", `"= lookup('A', 'B')"`],
    ['split-at-comma', 'a: { b: Hello, world }', '"Hello, world"'],
    ['split-at-comma', 'a: [= max($x, $y)]', '"= max($x, $y)"'],
    ['needs-quotes', 'a: {$input.Name}', '"{$input.Name}"'],
    ['needs-quotes', 'a: {$input.Name} is here', '"{$input.Name} is here"'],
    ['needs-quotes', 'a: { b: file_{$input.n}.csv, c: 1 }', '"file_{$input.n}.csv"'],
    ['needs-quotes', "a: = 'Hello User: ' || $input.id", `"= 'Hello User: ' || $input.id"`],
    ['needs-quotes', "a: 'Dear ' || name", `"'Dear ' || name"`],
    ['needs-quotes', 'a: *.csv', '"*.csv"'],
    ['needs-quotes', 'a: "C:\\temp\\new"', "'C:\\temp\\new'"],
    ['curly-quotes', 'a: “Hello”', '"Hello"'],
    ['curly-quotes', 'a: “Hello: you”', '"Hello: you"'],
  ])('is %s in %j, and is shown quoted', (code, written, quoted) => {
    expect(onlyProblem(lookup(written))).toMatchObject({ code, line: 4, message: expect.stringContaining(quoted) });
  });

  it('is a key as it is written, though another spells the same number', () => {
    const keys = ['7', '007', '1.1', '1.10', '9007199254740992', '9007199254740993'];
    const { L } = buildText(lookup(keys.map((key) => `${key}: a`).join('\n  '))).manifest.lookups;
    expect(Object.keys(L).sort()).toEqual(keys.sort());
  });

  it('takes the type that its key wants', () => {
    const yaml = 'kind: project\nname: 2024\nenvironments: { prod: { account: 012345678901, region: eu-west-1 } }';
    expect(buildText(yaml, 'prod').manifest).toMatchObject({
      project: '2024',
      environment: { account: '012345678901' },
    });
  });
});

describe('a file', () => {
  it('may have a BOM, CRLF and empty documents', () => {
    const text = `\uFEFF---\n# nothing\n---\n${lookup('a: |\n    one\n    two')}---\n`.replaceAll('\n', '\r\n');
    expect(buildText(text).manifest.lookups.L).toEqual({ a: 'one\ntwo\n' });
  });

  it('may be UTF-16 with its mark, as PowerShell writes it', () => {
    const files = { 'main.yaml': Buffer.from(`\uFEFF${lookup('a: Köln')}`, 'utf16le') };
    expect(buildText(files).manifest.lookups.L).toEqual({ a: 'Köln' });
  });

  it.each([
    ['not-utf8', 4, Buffer.from(lookup('a: Köln'), 'latin1')],
    ['yaml-syntax', 4, 'kind: lookup\nname: L\nvalues:\n\ta: b'],
    ['yaml-syntax', 5, lookup('a: 1\n  a: 2')],
    ['yaml-syntax', 5, lookup('7: a\n  "7": b')],
    ['yaml-syntax', 1, lookup('a: &loop [*loop]')],
    ['invalid-value', 1, 'kind: lokup\nname: L'],
    ['missing-key', 1, 'name: L'],
    ['duplicate-name', 7, `${lookup('a: 1')}---\n${lookup('a: 1')}`],
    ['file-too-large', 1, `# ${'x'.repeat(9 * 2 ** 20)}`],
  ])('gives %s at line %i', (code, line, content) => {
    expect(onlyProblem({ 'main.yaml': content })).toMatchObject({ code, line });
  });

  it('may end its lines with CR alone, and hold no-break spaces in its text', () => {
    const text = lookup('a: |\n    Note:\u00A0one\n    \u00A0two').replaceAll('\n', '\r');
    expect(buildText(text).manifest.lookups.L).toEqual({ a: 'Note:\u00A0one\n\u00A0two\n' });
  });

  it.each([
    ['Markdown', 1, `\`\`\`yaml\n${lookup('a: 1')}\`\`\`\n`],
    ['no-break space', 4, lookup('a:\u00A01')],
    ['no-break space', 5, lookup('a: 1\n\u00A0\u00A0b: 2')],
  ])('that was pasted with %s in line %i is told so', (says, line, text) => {
    expect(onlyProblem(text)).toMatchObject({ line, message: expect.stringContaining(says) });
  });

  it('that is broken is not blamed again where it is used', () => {
    const files = {
      'a.yaml': 'kind: connection\nname: Files\ntype: files\n\tprefix: a',
      'b.yaml': 'kind: process\nname: P\nsteps: [{ call: Files.list }]',
    };
    expect(onlyProblem(files).file).toBe('a.yaml');
  });
});

describe('a link', () => {
  function problemsWith(target, name) {
    const dir = scratchFolder({ 'main.yaml': lookup('a: 1') });
    fs.symlinkSync(target, path.join(dir, name));
    return compile({ dir }).problems;
  }

  it('to a folder above it is not followed round and round', () => {
    expect(problemsWith('.', 'again')).toEqual([]);
  });

  it('to a file that is gone is not taken for an empty file', () => {
    expect(problemsWith('gone.yaml', 'shared.yaml')).toMatchObject([{ code: 'broken-link', line: 1 }]);
  });
});

describe('an environment', () => {
  const PROJECT =
    'kind: project\nname: p\nenvironments: { prod: { account: "123456789012", region: eu-west-1 } }\n---\n';

  it('is merged map by map, and is told what it inherits', () => {
    const { build, problems } = compileText(
      `${PROJECT}${lookup('{ a: 1, b: 2 }')}environments: { prod: { values: { b: 3 } } }`,
      'prod',
    );
    expect(build.manifest.lookups.L).toEqual({ a: 1, b: 3 });
    expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringMatching(/"L": a = 1\./) }]);
  });

  it('is told that it inherits the rows of a table', () => {
    const table = `${PROJECT}kind: lookup\nname: L\ncolumns: [a]\nrows: [[1]]\n`;
    expect(onlyProblem(table, 'prod').message).toContain('inherits the rows of "L"');
    expect(compileText(`${table}environments: { prod: { rows: [[2]] } }`, 'prod').problems).toEqual([]);
  });

  it('has its mistakes found while another is built', () => {
    expect(onlyProblem(`${PROJECT}${lookup('a: 1')}environments: { prod: { valeus: {} } }`).marked).toBe('valeus');
    expect(onlyProblem(`${PROJECT}${lookup('a: 1')}environments: { prd: {} }`).message).toContain('"prod"');
  });
});

it('shows a problem with its place, its line and a hint', () => {
  const yaml = `kind: process\nname: P\ninput: { UserID: text }\noutput: { M: text }\nsteps:\n  - assign:\n      output.M: "= 'Hi: ' || $input.UserIdd"`;
  expect(formatProblem(compileText(yaml).problems[0]).split('\n')).toEqual([
    'main.yaml:7:30  error  unknown-field',
    expect.stringMatching(/^ {2}There is no .*"UserIdd"\. Did you mean "UserID"\?$/),
    `  7 |       output.M: "= 'Hi: ' || $input.UserIdd"`,
    '    |                              ^^^^^^^^^^^^^^',
  ]);
});
