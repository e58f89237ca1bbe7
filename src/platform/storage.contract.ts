import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { expect, test } from 'vitest';

const content = (...chunks) => Readable.from(chunks.map((chunk) => Buffer.from(chunk)));
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
const fault = (code) => ({ fault: { code } });

async function paths(store, dir, options) {
  const found = [];
  for await (const { path } of store.list(dir, options)) found.push(path);
  return found.sort();
}

/**
 * What every FileStore does. `open` gives an empty one as `store`, with `everything`: all that lies under its root as
 * an outsider sees it, hidden files and half-done uploads included.
 */
export function fileStoreContract(open) {
  test('a file is read as it was written, and its folders are made', async () => {
    const { store } = await open();
    const before = Date.now();
    await store.write('/a b/2027/März+#%?.txt', content('créée ', '📦'), 'fail');
    expect(await text(await store.read('a b/./2027//März+#%?.txt'))).toBe('créée 📦');
    expect(await text(await store.read('a b/2027/März+#%?.txt', 8))).toBe('📦');
    const entry = await store.stat('a b/2027/März+#%?.txt');
    expect(entry).toMatchObject({ name: 'März+#%?.txt', path: 'a b/2027/März+#%?.txt', size: 12 });
    expect(Date.parse(entry.modified)).toBeGreaterThan(before - 2000);
  });

  test('an empty file is a file', async () => {
    const { store } = await open();
    await store.write('empty', content(), 'fail');
    expect((await buffer(await store.read('empty'))).length).toBe(0);
    expect(await paths(store, '')).toEqual(['empty']);
  });

  test('a file of many blocks arrives whole, and can be appended to', async () => {
    const { store } = await open();
    const bytes = randomBytes(9 * 1024 * 1024);
    await store.write('big', content(bytes), 'fail');
    await store.write('big', content('end'), 'append');
    expect(digest(await buffer(await store.read('big')))).toBe(digest(Buffer.concat([bytes, Buffer.from('end')])));
  });

  test.each([
    ['replace', 'new'],
    ['append', 'oldnew'],
  ])('ifExists: %s holds for a write and a move, and makes a file that is not there', async (ifExists, expected) => {
    const { store, everything } = await open();
    for (const path of ['written', 'moved']) await store.write(path, content('old'), ifExists);
    await store.write('written', content('new'), ifExists);
    await store.write('source', content('new'), 'fail');
    await store.move('source', 'moved', ifExists);
    for (const path of ['written', 'moved']) expect(await text(await store.read(path))).toBe(expected);
    expect(await everything()).toEqual(['moved', 'written']);
  });

  test('ifExists: fail leaves both files as they were', async () => {
    const { store } = await open();
    await store.write('a', content('first'), 'fail');
    await store.write('b', content('second'), 'fail');
    await expect(store.write('a', content('third'), 'fail')).rejects.toMatchObject(fault('File.Exists'));
    await expect(store.move('b', 'a', 'fail')).rejects.toMatchObject(fault('File.Exists'));
    expect([await text(await store.read('a')), await text(await store.read('b'))]).toEqual(['first', 'second']);
  });

  test('ifExists: fail keeps a file that came while the write was running', async () => {
    const { store, everything } = await open();
    async function* slow() {
      yield Buffer.from('late');
      await store.write('a', content('early'), 'fail');
    }
    await expect(store.write('a', Readable.from(slow()), 'fail')).rejects.toMatchObject(fault('File.Exists'));
    expect(await text(await store.read('a'))).toBe('early');
    expect(await everything()).toEqual(['a']);
  });

  test('an append that must begin its file does so, or adds nothing', async () => {
    const { store, everything } = await open();
    await store.write('empty', content(), 'fail');
    for (const path of ['empty', 'new']) {
      const begin = (header) => store.write(path, content(header), 'append', { begins: true });
      await begin('first');
      await expect(begin('second')).rejects.toMatchObject(fault('File.Exists'));
      expect(await text(await store.read(path))).toBe('first');
    }
    expect(await everything()).toEqual(['empty', 'new']);
  });

  test('an append whose time is up adds nothing', async () => {
    const { store } = await open();
    await store.write('a', content('old'), 'fail');
    const signal = AbortSignal.abort(new Error('too late'));
    await expect(store.write('a', content('new'), 'append', { signal })).rejects.toThrow('too late');
    expect(await text(await store.read('a'))).toBe('old');
  });

  test('an append keeps one that overtook it', async () => {
    const { store } = await open();
    async function* slow() {
      yield Buffer.from('late');
      await store.write('logs/a', content('early '), 'append');
    }
    await store.write('logs/a', Readable.from(slow()), 'append');
    expect(await text(await store.read('logs/a'))).toBe('early late');
  });

  test('a file appears only when it is whole', async () => {
    const { store, everything } = await open();
    let during: unknown;
    async function* slow() {
      yield randomBytes(100_000);
      yield randomBytes(100_000);
      during = [await paths(store, ''), (await everything()).filter((name) => !name.startsWith('.'))];
    }
    await store.write('payroll.csv', Readable.from(slow()), 'fail');
    expect(during).toEqual([[], []]);
    expect(await everything()).toEqual(['payroll.csv']);
  });

  test.each(['fail', 'replace', 'append'])('a failed write with ifExists: %s leaves nothing', async (ifExists) => {
    const { store, everything } = await open();
    await store.write('kept', content('old'), 'fail');
    const cause = new Error('the source broke');
    async function* broken(size) {
      yield Buffer.alloc(size);
      throw cause;
    }
    await expect(store.write('new/folder/a', Readable.from(broken(9 * 1024 * 1024)), ifExists)).rejects.toBe(cause);
    await expect(store.write('kept', Readable.from(broken(10)), ifExists)).rejects.toThrow();
    expect(await text(await store.read('kept'))).toBe('old');
    expect(await everything()).toEqual(['kept']);
  });

  test('a refused write closes its content', async () => {
    const { store } = await open();
    const stream = content('x');
    await expect(store.write('..', stream, 'fail')).rejects.toThrow();
    expect(stream.destroyed).toBe(true);
  });

  test('a move makes the missing folders', async () => {
    const { store } = await open();
    await store.write('in/a b+.csv', content('x'), 'fail');
    await store.move('in/a b+.csv', 'done/2027/01/a b.csv', 'fail');
    expect(await paths(store, '', { deep: true })).toEqual(['done/2027/01/a b.csv']);
  });

  test.each(['fail', 'replace', 'append'])('a move onto itself with ifExists: %s keeps the file', async (ifExists) => {
    const { store } = await open();
    await store.write('a', content('x'), 'fail');
    await expect(store.move('a', '/a', ifExists)).rejects.toThrow(/already/);
    expect(await text(await store.read('a'))).toBe('x');
  });

  test('a listing holds the files of one folder, or of all under it', async () => {
    const { store } = await open();
    for (const path of ['in/a', 'in/.b', 'in/old/c', 'inbox/d', 'e']) await store.write(path, content('x'), 'fail');
    expect(await paths(store, '/in/')).toEqual(['in/.b', 'in/a']);
    expect(await paths(store, 'in', { deep: true })).toEqual(['in/.b', 'in/a', 'in/old/c']);
    expect(await paths(store, '.')).toEqual(['e']);
    expect(await paths(store, 'missing')).toEqual([]);
  });

  test('what is missing, or is a folder, is not found', async () => {
    const { store } = await open();
    await store.write('folder/gone', content('x'), 'fail');
    await store.write('folder/gone.bak', content('x'), 'fail');
    await store.delete('folder/gone');
    for (const path of ['folder/gone', 'folder', 'no/such']) {
      expect(await store.stat(path)).toBeUndefined();
      for (const act of [() => store.read(path), () => store.delete(path), () => store.move(path, 'b', 'fail')]) {
        await expect(act()).rejects.toMatchObject(fault('File.NotFound'));
      }
    }
  });

  test.each(['../a', 'in/../../a', '..\\a', '', '/', 'in/', 'a\0b'])('the path %j is refused', async (path) => {
    const { store, everything } = await open();
    await store.write('a', content('x'), 'fail');
    const acts = [
      () => store.read(path),
      () => store.write(path, content('x'), 'replace'),
      () => store.delete(path),
      () => store.move('a', path, 'replace'),
    ];
    for (const act of acts) await expect(act()).rejects.toMatchObject(fault('File.BadPath'));
    expect(await everything()).toEqual(['a']);
  });
}
