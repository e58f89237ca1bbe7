import { expect, test } from 'vitest';
import { buildText, compileText, onlyProblem } from '#test/support/compile.ts';

const PROJECT =
  'kind: project\nname: demo\nenvironments: { prod: { account: "123456789012", region: eu-west-1 } }\n---\n';
const connection = (keys) => `${PROJECT}kind: connection\nname: Drop\n${keys}\n`;
const specOf = (keys, environment = 'local') => buildText(connection(keys), environment).manifest.connections.Drop;

const KEY = `SHA256:${'A'.repeat(43)}`;
const LOGIN = 'type: sftp\nuser: ann\npassword: { secret: drop }';

test.each([
  ['', 'files/Drop/'],
  ['prefix: stage', 'files/stage/'],
  ['bucket: acme-drop', ''],
  ['bucket: acme-drop\nprefix: /in//new', 'in/new/'],
])('with %j, the prefix is %j', (keys, prefix) => {
  expect(specOf(`type: files\n${keys}`).prefix).toBe(prefix);
});

test('a stub takes the place of the server and its secrets only where nothing is deployed', () => {
  const keys = `${LOGIN}\nhost: sftp.invalid\nhostKey: ${KEY}\nroot: /drop\nstandIn: true`;
  expect(specOf(keys)).toMatchObject({ host: '127.0.0.1', root: '/', standIn: {} });
  expect(specOf(keys).password).toBeUndefined();
  expect(specOf(keys, 'prod')).toMatchObject({ host: 'sftp.invalid', port: 22, root: '/drop', hostKeys: [KEY] });
  expect(specOf(keys, 'prod').standIn).toBeUndefined();
});

test.each([
  ['type: files\nbucket: s3://acme/in', 'local', 'invalid-value'],
  ['type: files\nprefix: in/../..', 'local', 'invalid-value'],
  ['type: files\nseed: samples', 'local', 'missing-seed'],
  [LOGIN, 'local', 'missing-key'],
  [`${LOGIN}\nhost: sftp.invalid:22`, 'local', 'invalid-value'],
  [`${LOGIN}\nhost: sftp.invalid\nhostKey: any`, 'local', 'invalid-value'],
  [`${LOGIN}\nhost: sftp.invalid\nhostKey: "@revoked sftp.invalid ${KEY}"`, 'local', 'invalid-value'],
  ['type: sftp\nhost: sftp.invalid\nuser: ann', 'local', 'no-login'],
  ['type: sftp\nhost: sftp.invalid\nuser: ann\npassword: hunter2', 'local', 'invalid-value'],
  [`${LOGIN}\nhost: sftp.invalid`, 'prod', 'no-host-key'],
  [`${LOGIN}\nhost: localhost\nhostKey: ${KEY}`, 'prod', 'not-deployable'],
  ['type: sftp\nstandIn: true', 'prod', 'not-deployable'],
])('%j in %s is the one problem %s', (keys, environment, code) => {
  expect(onlyProblem(connection(keys), environment).code).toBe(code);
});

const copying = (target) => `${connection('type: files')}---
kind: connection
name: Archive
type: files
---
kind: connection
name: Db
type: database
embedded: true
---
kind: process
name: Copy
input: { to: text }
steps:
  - call: Drop.copy
    with: { path: a, toConnection: ${target} }
`;

test('a copy may read its own connection and write to its target', () => {
  expect(buildText(copying('Archive')).manifest.uses.files).toEqual(
    expect.arrayContaining([
      { connection: 'Drop', writes: false },
      { connection: 'Archive', writes: true },
    ]),
  );
  expect(compileText(copying('Stage')).build.manifest.processes.Copy.stages).toBe(true);
});

test.each([
  ['= $input.to', 'computed-connection'],
  ['"{$input.to}"', 'computed-connection'],
  ['Archiv', 'unknown-name'],
  ['Db', 'holds-no-files'],
])('a copy to %s is the one problem %s', (target, code) => {
  expect(onlyProblem(copying(target)).code).toBe(code);
});
