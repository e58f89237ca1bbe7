import { execFileSync, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import ssh2 from 'ssh2';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fileOpener } from '#connections/files/open.ts';
import { hostKeyProblem } from '#connections/sftp/login.ts';
import { usableKey } from '#connections/sftp/private-key.ts';
import { serveFolder } from '#connections/sftp/stub-server.ts';
import { createHandler } from '#lambdas/files/handler.ts';
import { eventually, scratchFolder } from '../support/cli.ts';
import { filesPlatform, invoke } from '../support/files.ts';
import { freePort } from '../support/programs.ts';
import { sshdMissing, startSshd } from '../support/sshd.ts';

function partner(keys, secrets) {
  const { platform } = filesPlatform(
    JSON.stringify({ kind: 'connection', name: 'Partner', type: 'sftp', host: '127.0.0.1', ...keys }),
    { secrets },
  );
  const handler = createHandler(platform);
  return { platform, call: (action, input = {}) => invoke(handler, { connection: 'Partner', action, with: input }) };
}

const fault = (code, reason) => ({ code, reason: expect.stringMatching(reason) });

describe.skipIf(sshdMissing)('against OpenSSH', () => {
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  beforeAll(async () => {
    sshd = await startSshd();
    return sshd.stop;
  });

  const check = (keys = {}, secrets = {}) =>
    partner(
      { port: sshd.port, user: sshd.user, privateKey: { secret: 'key' }, ...keys },
      { key: sshd.privateKey, ...secrets },
    ).call('$check');
  const fingerprint = (key, hash) =>
    execFileSync('ssh-keygen', ['-l', '-E', hash, '-f', '-'], { input: key }).toString();

  test.each(['ed25519', 'ecdsa'])('its %s key is accepted in each form that tools print', async (kind) => {
    const key = sshd.hostKeys[kind];
    for (const hostKey of [key, `# a comment\n[host]:22 ${key}`, fingerprint(key, 'sha256'), fingerprint(key, 'md5')]) {
      expect(await check({ hostKey })).toEqual({});
    }
  });

  test('another host key is refused, and the one shown is named', async () => {
    const shown = fingerprint(sshd.hostKey, 'sha256').split(' ')[1];
    await expect(check({ hostKey: `SHA256:${'A'.repeat(43)}` })).rejects.toMatchObject({
      code: 'Auth.Failed',
      reason: expect.stringContaining(shown),
    });
  });

  test('a key on one line, with blanks after its lines, or under a passphrase, logs in', async () => {
    expect(await check({}, { key: sshd.privateKey.replaceAll('\n', '\\n') })).toEqual({});
    expect(await check({}, { key: sshd.privateKey.replaceAll('\n', '  \r\n') })).toEqual({});
    const file = path.join(scratchFolder(), 'key');
    fs.writeFileSync(file, sshd.privateKey, { mode: 0o600 });
    execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-N', 'open sesame', '-f', file]);
    const key = fs.readFileSync(file, 'utf8');
    expect(await check({ passphrase: { secret: 'phrase' } }, { key, phrase: 'open sesame' })).toEqual({});
    await expect(check({}, { key })).rejects.toMatchObject(fault('Auth.Failed', /secret "key".*passphrase/));
  });

  test.each([
    ['rsa', { modulusLength: 2048 }],
    ['ec', { namedCurve: 'P-256' }],
    ['ed25519', {}],
  ])('a PKCS#8 key of the kind %s logs in, with or without a passphrase', async (kind, options) => {
    const { privateKey } = generateKeyPairSync(kind, options);
    const pem = (more = {}) => privateKey.export({ type: 'pkcs8', format: 'pem', ...more });
    const parsed = ssh2.utils.parseKey(await usableKey(pem(), undefined));
    sshd.authorize(`${parsed.type} ${parsed.getPublicSSH().toString('base64')}`);
    expect(await check({}, { key: pem() })).toEqual({});
    const key = pem({ cipher: 'aes-256-cbc', passphrase: 'open sesame' });
    expect(await check({ passphrase: { secret: 'phrase' } }, { key, phrase: 'open sesame' })).toEqual({});
    await expect(check({}, { key })).rejects.toMatchObject(fault('Auth.Failed', /"passphrase" is missing or wrong/));
  });

  test.skipIf(spawnSync('puttygen', ['--version']).error).each([
    ['rsa', 3],
    ['ecdsa', 3],
    ['ed25519', 3],
    ['rsa', 2],
    ['ed25519', 2],
  ])("PuTTY's %s key of version %i logs in, with or without a passphrase", async (kind, version) => {
    const file = path.join(scratchFolder(), 'key.ppk');
    const generate = (phrase) => {
      fs.writeFileSync(`${file}.phrase`, phrase);
      const options = ['-C', 'Zoë: key', '--ppk-param', `version=${version},passes=2`, '-o', file];
      execFileSync('puttygen', ['-q', '-t', kind, '--new-passphrase', `${file}.phrase`, ...options]);
      sshd.authorize(execFileSync('puttygen', ['-L', file]).toString().trim());
      return fs.readFileSync(file, 'utf8').replaceAll('\n', '\r\n');
    };
    const plain = generate('');
    expect(await check({}, { key: plain })).toEqual({});
    await expect(check({}, { key: plain.slice(0, 200) })).rejects.toMatchObject(fault('Auth.Failed', /damaged/));
    expect(await check({}, { key: plain.replaceAll('\r\n', '\r') })).toEqual({});
    const key = generate('open sesame');
    expect(await check({ passphrase: { secret: 'phrase' } }, { key, phrase: 'open sesame' })).toEqual({});
    await expect(check({}, { key })).rejects.toMatchObject(fault('Auth.Failed', /"passphrase" is missing or wrong/));
  });

  test('a server with only older algorithms needs legacyAlgorithms, and the fault says so', async () => {
    const old = await startSshd([], {
      KexAlgorithms: 'diffie-hellman-group14-sha1',
      Ciphers: 'aes128-cbc',
      MACs: 'hmac-md5',
    });
    onTestFinished(old.stop);
    const logIn = (keys) => check({ port: old.port, ...keys }, { key: old.privateKey });
    await expect(logIn({})).rejects.toMatchObject(fault('Auth.Failed', /legacyAlgorithms: true/));
    expect(await logIn({ legacyAlgorithms: true })).toEqual({});
  });

  test('a wrong key, a public key and a closed port each say so', async () => {
    const other = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
    await expect(check({}, { key: other })).rejects.toMatchObject(
      fault('Auth.Failed', /refused the login.*private key/),
    );
    await expect(check({}, { key: sshd.hostKey })).rejects.toMatchObject(fault('Auth.Failed', /It is a public key/));
    await expect(check({ port: await freePort() })).rejects.toMatchObject(
      fault('Network.Failed', /Nothing listens on port/),
    );
  });
});

test('an unknown host key is accepted from this machine alone', () => {
  const refusal = (host) => hostKeyProblem(Buffer.from('key'), { host, port: 22 });
  expect([refusal('127.0.0.1'), refusal('localhost')]).toEqual([undefined, undefined]);
  for (const host of ['sftp.invalid', '127.0.0.1.invalid'])
    expect(refusal(host)).toMatch(/not known.*hostKey: SHA256:/);
});

async function served(password?) {
  const folder = scratchFolder({ 'a.txt': 'x' });
  const server = await serveFolder(folder);
  onTestFinished(server.close);
  const keys = { port: server.port, user: 'ann', password: { secret: 'password' }, hostKey: server.fingerprint };
  return { folder, server, ...partner(keys, { password: password ?? server.password }) };
}

test('a wrong password is a fault that does not hold it, and leaves no connection', async () => {
  const { server, call } = await served('hunter-2');
  const failure = await call('$check').catch((thrown) => thrown);
  expect(failure).toMatchObject(fault('Auth.Failed', /^Partner: .*login of "ann".*password/));
  expect(JSON.stringify(failure)).not.toContain('hunter-2');
  await eventually(() => expect(server.connections()).toBe(0));
});

test('three reads of a missing file are three faults on one connection, which is then closed', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { server, call } = await served();
  for (let read = 0; read < 3; read++) {
    await expect(call('read', { path: 'gone.csv' })).rejects.toMatchObject(
      fault('File.NotFound', /^Partner\.read: .*gone\.csv/),
    );
  }
  await expect(call('copy', { path: 'a.txt', toConnection: 'Partner' })).rejects.toMatchObject({ code: 'File.Exists' });
  await call('read', { path: 'a.txt' });
  await call('list');
  expect(server.connections()).toBe(1);
  vi.runOnlyPendingTimers();
  vi.useRealTimers();
  await eventually(() => expect(server.connections()).toBe(0));
});

test('a connection that was dropped is made again, unnoticed', async () => {
  const { server, call } = await served();
  for (let round = 0; round < 3; round++) {
    expect(await call('read', { path: 'a.txt' })).toEqual({ content: 'x' });
    server.hangUp();
  }
});

test('a connection that breaks during an upload is a passing fault, and the part is removed', async () => {
  const { folder, server, platform } = await served();
  async function* content() {
    yield Buffer.alloc(100_000);
    await eventually(() => expect(fs.readdirSync(folder)).toHaveLength(2));
    server.hangUp();
    yield Buffer.alloc(100_000);
  }
  const store = await fileOpener(platform)('Partner', 'r1');
  await expect(store.write('b', Readable.from(content()), 'fail')).rejects.toMatchObject({
    fault: { code: 'Network.Failed' },
  });
  expect(fs.readdirSync(folder)).toEqual(['a.txt']);
});

test('a connection that breaks during a download is a fault, and no short file', async () => {
  const { folder, server, platform } = await served();
  fs.truncateSync(path.join(folder, 'a.txt'), 1024 ** 3);
  const stream = await (await fileOpener(platform)('Partner', 'r1')).read('a.txt');
  await once(stream, 'readable');
  server.hangUp();
  await expect(stream.toArray()).rejects.toMatchObject({ fault: { code: 'Network.Failed' } });
});
