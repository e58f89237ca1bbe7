import fs from 'node:fs/promises';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '#test/support/cli.ts';
import { textStream } from '../files/streams.ts';
import { FolderStore } from './folder-store.ts';

test.each(['fail', 'replace', 'append'])(
  'a file and its name are on the disk when a write (%s) ends',
  async (ifExists) => {
    const root = scratchFolder();
    const file = path.join(root, 'new/a.csv');
    const synced = [];
    const open = fs.open;
    const spy = vi.spyOn(fs, 'open').mockImplementation(async (...args) => {
      const handle = await open(...args);
      const sync = async () => {
        const { ino } = await handle.stat();
        synced.push({ ino, isNamed: await fs.stat(file).then(Boolean, () => false) });
      };
      return Object.assign(handle, { sync });
    });
    onTestFinished(() => spy.mockRestore());
    await new FolderStore(root).write('new/a.csv', textStream(['id\n1\n']), ifExists);
    const [content, folder, parent] = await Promise.all([file, path.dirname(file), root].map((each) => fs.stat(each)));
    expect(synced.map(({ ino }) => ino)).toEqual(expect.arrayContaining([content.ino, parent.ino]));
    expect(synced).toContainEqual({ ino: folder.ino, isNamed: true });
  },
);
