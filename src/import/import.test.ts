import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compile } from '#compiler/compile.ts';
import { scratchFolder } from '#test/support/cli.ts';
import { buildText, compileText } from '#test/support/compile.ts';
import {
  assign,
  called,
  decision,
  guarded,
  jump,
  parallel,
  processXml,
  raise,
  service,
  step,
  withId,
} from '#test/support/informatica.ts';
import { importFrom } from './import.ts';
import { report } from './report.ts';
import { LIMITS } from './unpack.ts';
import { writeProject } from './write.ts';
import { toYaml } from './yaml.ts';

const says = (name, text = 'hi', more = []) =>
  processXml({ name, output: { got: 'string' }, steps: [assign({ 'output.got': text }), ...more] });
const zip = (files) =>
  zipSync(
    Object.fromEntries(
      Object.entries(files).map(([name, each]) => [name, typeof each === 'string' ? strToU8(each) : each]),
    ),
  );
const imported = (files) => importFrom(scratchFolder(files), { compile });
const outcomes = ({ assets }) =>
  Object.fromEntries(assets.map(({ source, status, notes }) => [source, notes[0]?.cause ?? status]));

describe('finding assets', () => {
  test("a package keeps its folders and its organisation's id, and its own files are no assets", () => {
    const manifest = JSON.stringify({ sourceOrgId: 'a1B2', exportedObjects: [] });
    const inner = zip({
      'exportMetadata.v2.json': manifest,
      'Explore/HR.Project.json': '{}',
      'Explore/HR/Pay Runs/A.PROCESS.xml': says('A'),
    });
    const { assets, files } = imported({
      'outer.zip': zip({ 'p.zip': inner, '__MACOSX/._p.zip': 'x' }),
      '.git/config': '',
    });
    expect(assets).toMatchObject([
      { source: 'outer.zip/p.zip/Explore/HR/Pay Runs/A.PROCESS.xml', file: 'HR/Pay Runs/A.process.yaml' },
    ]);
    expect(parse(files['project.yaml']).org).toBe('a1B2');
  });

  test('each bad file is named with its cause, and the rest is imported', () => {
    const whole = zip({ 'B.PROCESS.xml': says('B') });
    const result = imported({
      'A.PROCESS.xml': says('A'),
      'cut.PROCESS.xml': says('C').slice(0, 200),
      'cut.zip': whole.slice(0, 100),
      'empty.PROCESS.xml': '',
      'entity.xml': `<!DOCTYPE r [<!ENTITY x SYSTEM "other.txt">]>${says('D', 'x').replace('>x<', '>&x;<')}`,
      'G.GUIDE.xml': '<getResponse/>',
      'latin.xml': Buffer.from(says('E', 'é'), 'latin1'),
      'photo.jpg': Buffer.from([0xff, 0xd8, 0xff, 0]),
    });
    expect(outcomes(result)).toEqual({
      'A.PROCESS.xml': 'converted',
      'cut.PROCESS.xml': 'broken-file',
      'cut.zip': 'broken-file',
      'empty.PROCESS.xml': 'broken-file',
      'entity.xml': 'broken-file',
      'G.GUIDE.xml': 'unsupported-asset',
      'latin.xml': 'broken-file',
      'photo.jpg': 'unknown-file',
    });
  });

  test.each([
    ['a byte-order mark and CRLF', (xml) => `\uFEFF${xml.replaceAll('\n', '\r\n')}`],
    ['UTF-16', (xml) => Buffer.from(`\uFEFF<?xml version="1.0" encoding="UTF-16"?>${xml}`, 'utf16le')],
    [
      'windows-1252',
      (xml) => Buffer.from(`<?xml version="1.0" encoding="Windows-1252"?>${xml.replace('€', '\x80')}`, 'latin1'),
    ],
    ['the name of a DTD', (xml) => `<!DOCTYPE r SYSTEM "absent.dtd">${xml}`],
  ])('a file with %s gives the same definition', (_, save) => {
    const xml = says('A', 'é 5€');
    expect(imported({ 'a.xml': save(xml) }).files['A.process.yaml']).toBe(
      imported({ 'a.xml': xml }).files['A.process.yaml'],
    );
  });

  test('a zip that states too large an entry, or nests too deeply, is refused', () => {
    const large = Buffer.from(zipSync({ 'a.xml': new Uint8Array(2 ** 17) }, { level: 0 }));
    large.writeUInt32LE((LIMITS.fileMegabytes + 1) * 2 ** 20, large.indexOf('PK\x01\x02') + 24);
    const deep = Array.from({ length: LIMITS.zipDepth }).reduce(
      (inner) => zip({ 'z.zip': inner }),
      zip({ 'a.xml': says('A') }),
    );
    expect(Object.values(outcomes(imported({ 'large.zip': large, 'deep.zip': deep })))).toEqual([
      'past-limit',
      'past-limit',
    ]);
  });

  test('a link is not followed', () => {
    const folder = scratchFolder();
    fs.symlinkSync(scratchFolder({ 'a.xml': says('A') }), path.join(folder, 'link'));
    expect(outcomes(importFrom(folder, { compile }))).toEqual({ link: 'unknown-file' });
  });

  test('an asset that the compiler gives up on costs no other', () => {
    const result = imported({ 'a.xml': says('A', `=${'('.repeat(20_000)}1${')'.repeat(20_000)}`), 'b.xml': says('B') });
    expect(result.assets.map(({ status }) => status === 'converted')).toEqual([false, true]);
    expect(buildText(result.files).manifest.processes).toHaveProperty('B');
  });
});

describe('names', () => {
  test('of two exports that clash, each calls its own asset; a copy is written once', () => {
    const one = says('Sub', 'one');
    const result = imported({
      'one/Sub.xml': one,
      'two/Sub.xml': says('sub', 'two'),
      'two/Main.xml': says('Main', '', [service('Sub')]),
      'twofold/Sub.xml': one,
    });
    expect(parse(result.files['two/Main.process.yaml']).steps[1]).toMatchObject({ process: 'sub_2' });
    expect(outcomes(result)).toMatchObject({ 'two/Sub.xml': 'renamed', 'twofold/Sub.xml': 'duplicate' });
  });

  test('no name in an export leads out of the output folder', () => {
    const { files } = imported({
      'p.zip': zip({ '../../up/a.xml': says('../../A'), '/root\\..\\.b/b.xml': says('B'), 'C:/c.xml': says('con') }),
    });
    expect(Object.keys(files).sort()).toEqual(['p/C_/con_.process.yaml', 'p/up/_.._A.process.yaml', 'project.yaml']);
  });
});

describe('writing', () => {
  test('nothing is written if one file is there, unless forced', () => {
    const out = scratchFolder({ 'b.yaml': 'mine' });
    expect(() => writeProject(out, { 'a.yaml': 'a', 'b.yaml': 'b' }, false)).toThrow(/already has b.yaml.*--force/);
    expect(fs.readdirSync(out)).toEqual(['b.yaml']);
    writeProject(out, { 'b.yaml': 'b' }, true);
    expect(fs.readFileSync(path.join(out, 'b.yaml'), 'utf8')).toBe('b');
  });

  test('nothing is written through a link', () => {
    const [out, elsewhere] = [scratchFolder(), scratchFolder({ 'b.yaml': 'mine' })];
    fs.symlinkSync(elsewhere, path.join(out, 'HR'));
    fs.symlinkSync(path.join(elsewhere, 'b.yaml'), path.join(out, 'b.yaml'));
    expect(() => writeProject(out, { 'HR/a.yaml': 'a' }, true)).toThrow(/a link/);
    writeProject(out, { 'b.yaml': 'b' }, true);
    expect([fs.readdirSync(elsewhere), fs.readFileSync(path.join(elsewhere, 'b.yaml'), 'utf8')]).toEqual([
      ['b.yaml'],
      'mine',
    ]);
  });

  test('any text is loaded as it was given', () => {
    const pieces = [
      '#',
      ' ',
      ': ',
      '\n',
      '\t',
      '\r',
      "'",
      '"',
      '\\',
      '{$a}',
      ',',
      '=',
      '!',
      '&',
      '*',
      '- ',
      '---',
      '“',
      '”',
      '0',
      '1',
      '.',
      'e',
      'C:\\',
      'null',
      'True',
      '~',
      '<<',
      '(',
      '[',
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((each) => each.join(''));
    const isKept = (a, b) => {
      const values = { a, list: [b, a], map: { b } };
      expect(buildText(toYaml([{ kind: 'lookup', name: 'L', values }], [a])).manifest.lookups.L).toEqual(values);
    };
    fc.assert(fc.property(text, text, isKept), { seed: 7, numRuns: 600 });
  });

  test('the report has the most common cause first', () => {
    const shell = [service('avShellService')];
    const { assets } = imported({ 'a.xml': says('A', '', shell), 'b.xml': says('B', '', [...shell, service('Gone')]) });
    expect(report(assets).match(/^### .*/gm)).toEqual(['### shell-command (2)', '### missing-dependency (1)']);
  });
});

test('a damaged process never crashes the importer, and what is written compiles', () => {
  const isBig = called('greater-than', { left: '{$input.n}', right: '{1}' });
  const body = [
    withId('top', assign({ 'input.n': '=$input.n - 1', 'temp.o[1]/a': 'x {$input.n}' }, 'Count')),
    guarded(
      service('Sub', { v: '@temp.o' }),
      [{ steps: [raise({ code: '@output.faultInfo[1]/code' })] }],
      [step('milestone')],
    ),
    parallel(
      [assign({ 'output.got': '@output.other' })],
      [
        step(
          'wait',
          `<duration source="formula">${called('duration_expression', { value: '1', scale: 'S' })}</duration>`,
        ),
      ],
    ),
    decision([isBig, [jump('top')]], [null, []]),
  ];
  const xml = processXml({ input: { n: 'int' }, temp: { o: 'xml' }, output: { got: 'string' }, steps: body });
  const folder = scratchFolder({
    'sub.xml': processXml({ name: 'Sub', input: { v: 'xml' }, output: { other: 'string' } }),
  });
  const spots = [...xml.matchAll(/(?<==")[^"]*(?=")|(?<=>)[^<>\s][^<>]*(?=<)|<link [^>]*\/>/g)];
  const word = fc.constantFrom(
    '',
    '__proto__',
    'constructor',
    'a b.c',
    '{',
    '1',
    'top',
    'parallel',
    'é'.repeat(130),
    ...spots.map(([text]) => text.replace(/[<>"]/g, '')),
  );
  const survives = (changes) => {
    const damaged = changes
      .toSorted(([a], [b]) => b - a)
      .reduce(
        (text, [at, put]) => text.slice(0, spots[at].index) + put + text.slice(spots[at].index + spots[at][0].length),
        xml,
      );
    fs.writeFileSync(path.join(folder, 'main.xml'), damaged);
    const { assets, files } = importFrom(folder, { compile });
    expect(assets.flatMap(({ notes }) => notes).filter(({ cause }) => cause === 'importer-failed')).toEqual([]);
    expect(compileText(files).build).toBeDefined();
  };
  const changes = fc.uniqueArray(fc.tuple(fc.nat(spots.length - 1), word), {
    selector: ([at]) => at,
    minLength: 1,
    maxLength: 4,
  });
  fc.assert(fc.property(changes, survives), { seed: 7, numRuns: 150 });
}, 60_000);
