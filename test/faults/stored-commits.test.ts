// Each file in stored-commits/ is what one release left of a task that was killed between two appends. Never change one.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { taskProject } from '../support/mapping.ts';

const STORED = path.join(import.meta.dirname, 'stored-commits');

test.each(fs.readdirSync(STORED))(
  'the commit in %s is finished, and its look-back still knows its rows',
  async (name) => {
    const { definitions, files, items } = JSON.parse(fs.readFileSync(path.join(STORED, name), 'utf8'));
    const project = await taskProject(definitions, {
      ...files,
      'in.csv': `${files['in.csv']}3,2026-01-01 10:03:00,7\n`,
    });
    for (const { value, ...key } of items) await project.platform.table.put(key, value);
    await project.succeed();
    expect([project.text('a.csv'), project.text('b.csv')]).toEqual(['id\n1\n2\n3\n', 'id\n1\n2\n3\n']);
  },
);
