import { execFile } from 'node:child_process';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { PUBLIC, served } from '../support/gateway.ts';

const BIN = path.join(import.meta.dirname, '../../src/cli/stepgate.js');
const HEAP_MEGABYTES = 256;
/** Of the processor, so that a busy machine makes no difference. */
const SECONDS = 20;

/** All that a command says. Going past the caps ends it with a signal. */
function capped(files, ...args) {
  const node = [process.execPath, `--max-old-space-size=${HEAP_MEGABYTES}`, BIN, ...args];
  const options = { cwd: scratchFolder(files), maxBuffer: 2 ** 20 };
  return new Promise((resolve) =>
    execFile('sh', ['-c', `ulimit -t ${SECONDS} && exec "$@"`, 'sh', ...node], options, (error, stdout, stderr) =>
      resolve({ code: error?.signal ?? error?.code ?? 0, said: stdout + stderr }),
    ),
  );
}

function expectRefusal({ code, said }, cause) {
  expect({ code, said: said.slice(0, 2000) }).toEqual({ code: 1, said: expect.stringMatching(cause) });
  expect(said).not.toMatch(/\n +at /);
  expect(said.length).toBeLessThan(10_000);
}

const nested = (open, close, depth, inner = '') => open.repeat(depth) + inner + close.repeat(depth);
const HEAD = 'kind: process\nname: P\ninput: { a: text }\noutput: { b: any }\n';
const assigning = (value) => `${HEAD}steps:\n  - assign:\n      output.b: ${value}\n`;
const ALIASES = Array.from({ length: 30 }, (_, n) => `&a${n + 1} [*a${n}, *a${n}]`).join(', ');
const MERGES = Array.from({ length: 40 }, (_, n) => `&a${n + 1} { <<: [*a${n}, *a${n}] }`).join(', ');

test.each([
  ['aliases that multiply', () => assigning(`[&a0 x, ${ALIASES}]`), /alias/],
  ['merges that multiply', () => assigning(`[&a0 { a: 1 }, ${MERGES}]`), /alias/],
  ['YAML 500 deep', () => assigning(nested('[', ']', 500)), /deep/],
  ['YAML 100,000 deep', () => assigning(nested('{a: ', '}', 100_000)), /deep/],
  ['a file past its size', () => `${HEAD}# ${'x'.repeat(9 * 2 ** 20)}`, /8 MB/],
  ['steps too deep', () => `${HEAD}steps: ${nested('[{ do: ', ' }]', 31, '[{ end: true }]')}`, /30 deep/],
  ['a formula too deep', () => assigning(`= ${nested('(', ')', 20_000, '1')}`), /deep/],
  ['a formula too long', () => assigning(`= 1${' + 1'.repeat(200_000)}`), /100,000 characters/],
])('check refuses %s', async (_what, yaml, cause) => {
  expectRefusal(await capped({ 'definitions/p.yaml': yaml() }, 'check'), cause);
});

test('check takes a large lookup that is written on one line', async () => {
  const values = Object.fromEntries(Array.from({ length: 60_000 }, (_, n) => [`k${n}`, n]));
  const files = { 'definitions/l.yaml': JSON.stringify({ kind: 'lookup', name: 'L', values }) };
  expect(await capped(files, 'check')).toMatchObject({ code: 0 });
});

test.each([
  ['counts without end', '= count(for $n in 1 to 10000000000 return $n)', /1,000,000/],
  ['doubles a text', "= fold-left(1 to 40, 'x', function($t, $n) { $t || $t })", /characters/],
  ['calls itself', '= declare function local:f($n) { local:f($n + 1) + 1 }; local:f(1)', /too deeply/],
])('a run fails at a formula that %s', async (_what, formula, cause) => {
  expectRefusal(await capped({ 'definitions/p.yaml': assigning(JSON.stringify(formula)) }, 'run', 'P'), cause);
});

test.each([
  ['in.csv', () => `a\n"${'x'.repeat(40 * 2 ** 20)}`, /line 2/i],
  ['in.jsonl', () => `"${'x'.repeat(40 * 2 ** 20)}`, /MB/],
  ['in.json', () => `[${nested('[', ']', 100_000)}]`, /deep/],
])('a loop refuses the endless row of %s', async (name, content, cause) => {
  const yaml = `${HEAD}steps: [{ forEach: { connection: F, path: ${name} }, as: row, steps: [{ wait: 1s }] }]\n---\n{ kind: connection, name: F, type: files }`;
  expectRefusal(
    await capped({ 'definitions/p.yaml': yaml, [`.stepgate/files/F/${name}`]: content() }, 'run', 'P'),
    cause,
  );
});

test('an import does not unpack what is past its size', async () => {
  const zip = zipSync({ 'big.PROCESS.xml': new Uint8Array(65 * 2 ** 20) }, { level: 1 });
  expect((await capped({ 'bomb.zip': zip }, 'import', 'bomb.zip', '--out', 'out')).said).toContain('larger than 64 MB');
});

test('requests past a limit are refused, and the next is answered', async () => {
  const { call } = await served(
    '{ kind: process, name: P, access: anonymous, input: { a: any }, steps: [{ end: true }] }',
  );
  const post = async (type, body, more) =>
    (await call(`${PUBLIC}/P`, { method: 'POST', body, headers: { 'content-type': `application/${type}`, ...more } }))
      .status;
  expect(await post('json', `{"a":"${'x'.repeat(20 * 2 ** 20)}"}`)).toBe(413);
  expect(await post('json', `{"a":${nested('[', ']', 90_000)}}`)).toBe(400);
  const soap = async (body) =>
    (await call('/active-bpel/public/soap/acme/P', { method: 'POST', body, headers: { 'content-type': 'text/xml' } }))
      .text;
  expect(await soap(nested('<a>', '</a>', 25_000))).toContain('deeper than 100');
  expect(await soap('<!DOCTYPE a [<!ENTITY e "e">]><a>&e;</a>')).toMatch(/DTD|DOCTYPE/);
  expect(await post('json', gzipSync(Buffer.alloc(20 * 2 ** 20)), { 'content-encoding': 'gzip' })).toBe(415);
  expect(await post('json', '{"a":1}')).toBe(200);
});
