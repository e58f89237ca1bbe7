import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { diskFiles } from '#loader/project-files.ts';
import { definitionSchema } from './json-schema.ts';
import { referencePage } from './page.ts';

const validate = new Ajv({ strict: false, validateFormats: false }).compile(definitionSchema());
const complaints = (document) =>
  validate(document) ? [] : validate.errors.map((each) => `${each.instancePath} ${each.message}`);

test('the reference page is what the schemas say', async () => {
  await expect(referencePage()).toMatchFileSnapshot('../../../docs/reference/definitions.md');
});

test("the editors' schema accepts the example project", () => {
  const files = diskFiles.yamlFiles(fileURLToPath(new URL('../../../definitions', import.meta.url)));
  const documents = files.flatMap((file) =>
    parseAllDocuments(fs.readFileSync(file, 'utf8')).map((each) => each.toJS()),
  );
  expect(documents.length).toBeGreaterThan(40);
  expect(documents.flatMap((each) => complaints(each).map((text) => `${each.name}: ${text}`))).toEqual([]);
});

test.each([
  '{ kind: project, name: 2027, environments: { prod: { account: 123456789012, region: eu-west-1 } } }',
  '{ kind: process, name: P, access: anonymous, route: get /a, steps: [{ process: Q, wait: false }, { wait: 1s }] }',
  '{ kind: connection, name: C, type: service, connector: K, environments: { local: { baseUrl: "http://a" } } }',
])("the editors' schema accepts %s", (yaml) => {
  expect(complaints(parse(yaml))).toEqual([]);
});

test.each([
  ['{ kind: proces, name: P }', '/kind'],
  ['{ kind: process, name: P }', "'steps'"],
  ['{ kind: process, name: P, input: { a: txet }, steps: [] }', '/input/a'],
  [
    '{ kind: process, name: P, steps: [{ do: [{ wait: 1s, retry: { attempts: many } }] }] }',
    '/steps/0/do/0/retry/attempts',
  ],
  ['{ kind: process, name: P, steps: [{ asign: {} }] }', '/steps/0'],
  ['{ kind: connection, name: C, type: files, host: a }', 'additional properties'],
  ['{ kind: task, name: T, type: MCT }', "'mapping'"],
  ['{ kind: mapping, name: M, steps: [{ read: { conection: F } }] }', '/steps/0/read'],
  ['{ kind: test, name: t, run: P, expect: { emails: some } }', '/expect/emails'],
])("the editors' schema finds the mistake in %s", (yaml, where) => {
  expect(complaints(parse(yaml)).join('\n')).toContain(where);
});
