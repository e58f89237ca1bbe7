import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { build } from 'esbuild';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openStore } from '#connections/sftp/store.ts';
import { serveFolder } from '#connections/sftp/stub-server.ts';
import { FolderStore } from '#platform/local/folder-store.ts';
import { eventually, scratchFolder } from '../support/cli.ts';
import { flakyLine } from '../support/flaky-line.ts';
import { sshdMissing, startSshd } from '../support/sshd.ts';

/** Longer than any disk takes in one request. */
const LONG = 'L'.repeat(600_000);

const append = (store, text, options?) => store.write('log', Readable.from([Buffer.from(text)]), 'append', options);
const logIn = (folder) => fs.readFileSync(path.join(folder, 'log'), 'latin1');
const brief = (text) => text.replaceAll(LONG, 'LONG').slice(0, 40);
const isLocked = (folder) => fs.readdirSync(folder).some((name) => name.startsWith('.stepgate-lock-'));

/** Lets 16 seconds pass, again and again, while `work` waits for a lock that stands still. */
async function impatiently(work) {
  const { now } = Date;
  let ahead = 0;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + ahead);
  const timer = setInterval(() => {
    ahead += 16_000;
  }, 200);
  await work().finally(() => {
    clearInterval(timer);
    clock.mockRestore();
  });
}

/** `open` gives a `folder` that holds `log`, and `another`, whose stores share nothing, as if in other processes. */
function appendContract(open) {
  test('appends from several processes all arrive whole, and leave nothing else', async () => {
    const { folder, another } = await open();
    fs.rmSync(path.join(folder, 'log'));
    const lines = [...'abcd'].map((letter) => [`${letter}1`, letter.repeat(LONG.length), `${letter}2`, `${letter}3`]);
    await Promise.all(
      lines.map(async (own) => {
        const store = another();
        for (const line of own) await append(store, `${line}\n`);
      }),
    );
    const sized = (all) => all.map((line) => `${line.slice(0, 2)}${line.at(-1)} ${line.length}`).sort();
    expect(sized(logIn(folder).trim().split('\n'))).toEqual(sized(lines.flat()));
    expect(fs.readdirSync(folder)).toEqual(['log']);
  });

  test('a new file that comes where one was moved from stays', async () => {
    const { folder, another } = await open();
    const [source, target] = ['log', 'all'].map((name) => path.join(folder, name));
    const watcher = fs.watch(folder, () => fs.existsSync(source) || fs.writeFileSync(source, 'new'));
    onTestFinished(() => watcher.close());
    await another().move('log', 'all', 'append');
    watcher.close();
    expect([fs.readFileSync(target, 'utf8'), logIn(folder)]).toEqual(['old', 'new']);
  });

  test('a line is added without copying the file, and a reader who has it open sees nothing of a long append', async () => {
    const { folder, another } = await open();
    const reader = fs.openSync(path.join(folder, 'log'));
    onTestFinished(() => fs.closeSync(reader));
    const store = another();
    for (const text of [' line ', LONG]) await append(store, text);
    expect([brief(fs.readFileSync(reader, 'utf8')), brief(logIn(folder))]).toEqual(['old line ', 'old line LONG']);
  });
}

/** The same, where `another` can be given a port that leads to `port`. */
function sftpContract(open) {
  appendContract(open);

  /** Appends `text` once for each packet of an append, and cuts the connection at that packet. */
  async function* cutShort(text, step, forGood) {
    for (let packets = 1, cut = true; cut; packets += step) {
      const { folder, another, port } = await open();
      const line = await flakyLine(port);
      const store = another(line.port);
      await store.check();
      let left = packets;
      line.server.on('traffic', () => {
        if (--left !== 0) return;
        if (forGood) line.server.close();
        line.cut();
      });
      const fault = await append(store, text).catch((error) => error.fault);
      cut = left <= 0;
      left = -1;
      yield { folder, another, fault };
    }
  }

  const CASES = [
    ['short', ' new', 3],
    ['long', LONG, 7],
  ];

  test.each(CASES)('a %s append that dies is made or not, and the next clears up after it', async (_, text, step) => {
    let locks = 0;
    for await (const { folder, another } of cutShort(text, step, true)) {
      const locked = isLocked(folder);
      locks += Number(locked);
      await impatiently(() => append(another(), ' next'));
      expect(['old next', brief(`old${text} next`)]).toContain(brief(logIn(folder)));
      // Only what was on its way before there was a lock is named in none.
      expect(fs.readdirSync(folder).length).toBeLessThanOrEqual(text === LONG ? 2 : 1);
    }
    expect(locks).toBeGreaterThan(1);
  });

  test.each(CASES)('a %s append whose connection drops fails only if nothing was added', async (_, text, step) => {
    const codes = new Set();
    for await (const { folder, fault } of cutShort(text, step, false)) {
      codes.add(fault?.code);
      expect(brief(logIn(folder))).toBe(fault ? 'old' : brief(`old${text}`));
    }
    expect(codes).toEqual(new Set([undefined, 'Network.Failed']));
  });
}

describe('in a folder', () => {
  const open = () => {
    const folder = scratchFolder({ log: 'old' });
    return { folder, another: () => new FolderStore(folder) };
  };
  appendContract(open);

  /** A process that appends to `log`, stopped while it holds the lock and has made its copy. */
  async function stoppedAppender(folder) {
    const contents = `import fs from 'node:fs/promises';
      import { Readable } from 'node:stream';
      import { FolderStore } from '#platform/local/folder-store.ts';
      const { copyFile } = fs;
      fs.copyFile = (...given) => copyFile(...given).then(() => process.kill(process.pid, 'SIGSTOP'));
      await new FolderStore(process.argv[2]).write('log', Readable.from([Buffer.alloc(${LONG.length}, 'L')]), 'append');`;
    const outfile = path.join(scratchFolder(), 'append.mjs');
    const stdin = { contents, resolveDir: import.meta.dirname };
    await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm' });
    const child = spawn(process.execPath, [outfile, folder], { stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    await eventually(() => expect(fs.readdirSync(folder)).toHaveLength(4));
    return child;
  }

  test('an append that is killed adds nothing, and the next removes all that it left', async () => {
    const { folder, another } = open();
    const child = await stoppedAppender(folder);
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(logIn(folder)).toBe('old');
    await impatiently(() => Promise.all([1, 2, 3].map(() => append(another(), ' next'))));
    expect([logIn(folder), fs.readdirSync(folder)]).toEqual(['old next next next', ['log']]);
  });

  test('an append that has stood still is waited for, then passed, and undoes nothing when it wakes', async () => {
    const { folder, another } = open();
    const child = await stoppedAppender(folder);
    await expect(append(another(), ' hasty', { signal: AbortSignal.timeout(300) })).rejects.toThrow(/timeout/);
    await impatiently(() => append(another(), ' next'));
    child.kill('SIGCONT');
    expect(await once(child, 'exit')).toEqual([1, null]);
    expect([logIn(folder), fs.readdirSync(folder)]).toEqual(['old next', ['log']]);
  });

  test('a file that a partner takes during an append does not come back', async () => {
    const { folder } = open();
    const child = await stoppedAppender(folder);
    fs.rmSync(path.join(folder, 'log'));
    const exit = once(child, 'exit');
    await eventually(() => expect(child.kill('SIGCONT')).toBe(false));
    expect([await exit, fs.readdirSync(folder)]).toEqual([[1, null], []]);
  });
});

describe('on a server that can neither copy nor rename over a file', () => {
  async function open() {
    const folder = scratchFolder({ log: 'old' });
    const server = await serveFolder(folder);
    onTestFinished(server.close);
    const spec = { host: '127.0.0.1', user: 'ann', stubPassword: server.password, root: '/' };
    const another = (port = server.port) => openStore({ ...spec, port }, { onClose: onTestFinished });
    return { folder, another, port: server.port };
  }
  sftpContract(open);

  test('a file that had made way for its copy is put back by the next append', async () => {
    const { folder, another, port } = await open();
    const line = await flakyLine(port);
    line.server.on('traffic', () => fs.existsSync(path.join(folder, 'log')) || (line.server.close() && line.cut()));
    await expect(append(another(line.port), LONG)).rejects.toThrow('may or may not');
    expect(fs.readdirSync(folder)).not.toContain('log');
    await impatiently(() => append(another(), ' next'));
    expect([logIn(folder), fs.readdirSync(folder)]).toEqual(['old next', ['log']]);
  });
});

describe.skipIf(sshdMissing)('on OpenSSH', () => {
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  beforeAll(async () => {
    sshd = await startSshd();
    return sshd.stop;
  });

  function open() {
    const folder = scratchFolder({ log: 'old' });
    const spec = { host: sshd.host, user: sshd.user, privateKey: { secret: 'key' }, root: folder };
    const platform = { secrets: { read: async () => sshd.privateKey }, onClose: onTestFinished };
    return { folder, port: sshd.port, another: (port = sshd.port) => openStore({ ...spec, port }, platform) };
  }
  sftpContract(open);

  test('the old part of the file is copied on the server', async () => {
    const { folder, another, port } = open();
    fs.truncateSync(path.join(folder, 'log'), 40_000_000);
    const line = await flakyLine(port);
    let packets = 0;
    line.server.on('traffic', () => packets++);
    await append(another(line.port), LONG);
    expect(logIn(folder) === `${'old'.padEnd(40_000_000, '\0')}${LONG}`).toBe(true);
    // A packet has at most 64 KB.
    expect(packets).toBeLessThan(400);
  });
});

describe.skipIf(sshdMissing).each([
  [['remove'], true],
  [['rename', 'posix-rename'], true],
  [['remove', 'rename', 'posix-rename'], false],
])('on an account that may not %j', (refused, hasLock) => {
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  beforeAll(async () => {
    sshd = await startSshd(refused);
    return sshd.stop;
  });

  function open() {
    const folder = scratchFolder({ log: 'old' });
    const spec = { host: sshd.host, user: sshd.user, privateKey: { secret: 'key' }, root: folder };
    const platform = { secrets: { read: async () => sshd.privateKey }, onClose: onTestFinished };
    return { folder, another: (port = sshd.port) => openStore({ ...spec, port }, platform) };
  }

  test('a long append is made whole or refused, and no lock holds up the next', async () => {
    const { folder, another } = open();
    const store = another();
    const mayRename = !refused.includes('rename');
    for (const text of [LONG, ' a ', LONG, ' b']) {
      const made = append(store, text, { signal: AbortSignal.timeout(10_000) });
      await (text === LONG && !mayRename ? expect(made).rejects.toThrow('needs the right to rename') : made);
    }
    expect(brief(logIn(folder))).toBe(mayRename ? 'oldLONG a LONG b' : 'old a  b');
    expect(isLocked(folder)).toBe(!hasLock);
    if (!refused.includes('remove')) expect(fs.readdirSync(folder)).toEqual(['log']);
  });

  test('appends side by side all arrive', async () => {
    const { folder, another } = open();
    await Promise.all([...'abcd'].map((letter) => append(another(), letter)));
    expect([...logIn(folder).slice(3)].sort()).toEqual([...'abcd']);
  });

  test('the lock of an append that died is passed', async () => {
    const { folder, another } = open();
    const line = await flakyLine(sshd.port);
    line.server.on('traffic', () => isLocked(folder) && line.server.close() && line.cut());
    await expect(append(another(line.port), ' lost')).rejects.toThrow();
    await impatiently(() => append(another(), ' next'));
    expect(logIn(folder)).toBe('old next');
  });

  test('a long append whose connection drops half way leaves nothing for a retry to double', async () => {
    const { folder, another } = open();
    const line = await flakyLine(sshd.port);
    const cutOnce = () => logIn(folder) !== 'old' && line.server.off('traffic', cutOnce) && line.cut();
    line.server.on('traffic', cutOnce);
    const fault = await append(another(line.port), LONG).catch((error) => error.fault);
    expect(brief(logIn(folder))).toBe(fault ? 'old' : 'oldLONG');
  });
});
