import path from 'node:path';
import { expect, test } from 'vitest';
import { envFileStore } from '#cli/secrets/store.ts';
import { scratchFolder, writeFiles } from '#test/support/cli.ts';
import { secretsContract } from '../secrets.contract.ts';
import { localSecrets, secretVariable } from './secrets.ts';

const beside = (content, env = {}) => localSecrets(path.join(scratchFolder({ '.env': content }), 'definitions'), env);

secretsContract(() => {
  const root = scratchFolder();
  const set = (name, value) => writeFiles(root, { '.env': `${secretVariable(name)}='${value}'\n` });
  return { set, secrets: localSecrets(path.join(root, 'definitions'), {}) };
});

test('the environment comes before .env', async () => {
  expect(await beside('STEPGATE_SECRET_A=file', { STEPGATE_SECRET_A: 'env' }).read({ secret: 'a' })).toBe('env');
});

test("a secret that is set for one environment is not another's, and the default one's serves the rest", async () => {
  const project = path.join(scratchFolder(), 'definitions');
  await envFileStore(project).set('a', 'shared');
  await envFileStore(project, 'uat').set('a', 'own');
  const values = ['local', 'uat', 'dev'].map((name) => localSecrets(project, {}, name).read({ secret: 'a' }));
  expect(await Promise.all(values)).toEqual(['shared', 'own', 'shared']);
});

test.each([
  ['a BOM and CRLF', '\ufeffSTEPGATE_SECRET_A=s3\r\nB=1\r\n'],
  ['export', 'export STEPGATE_SECRET_A=s3\n'],
  ['spaces around =', 'STEPGATE_SECRET_A = s3 \n'],
  ['indentation', 'B=1\n  STEPGATE_SECRET_A=s3\n'],
  ['comments, and no last line end', '# ours\n\nB=1\n   \nSTEPGATE_SECRET_A="s3" # the password'],
  ['an empty value before', 'B=\nSTEPGATE_SECRET_A=s3\n'],
])('.env may be typed with %s', async (_, content) => {
  expect(await beside(content).read({ secret: 'a' })).toBe('s3');
});

test('a value that .env would cut at a # is refused, without being shown', async () => {
  const fault = await beside('STEPGATE_SECRET_A=pass#word\n')
    .read({ secret: 'a' })
    .catch((error) => error);
  expect(fault.message).toMatch(/STEPGATE_SECRET_A .* quotes/);
  expect(fault.message).not.toMatch(/pass/);
});

test('.env may be UTF-16 with its mark, and any other encoding is named as the cause', async () => {
  expect(await beside(Buffer.from('\ufeffSTEPGATE_SECRET_A=s3\r\n', 'utf16le')).read({ secret: 'a' })).toBe('s3');
  const secrets = beside(Buffer.from('STEPGATE_SECRET_A=sé\r\n', 'latin1'));
  await expect(secrets.read({ secret: 'a' })).rejects.toThrow(/\.env .*UTF-8/);
});
