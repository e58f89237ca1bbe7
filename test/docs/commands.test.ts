import { Command as Usage } from 'commander';
import { expect, test } from 'vitest';
import { addUsage } from '#cli/command.ts';
import { COMMANDS } from '#cli/command-table.ts';
import { PAGES, readPage } from '../support/manual.ts';

const calls = PAGES.flatMap((page) =>
  [...readPage(page).matchAll(/(?:^|`|\$ |npx )stepgate ([a-z-]+)([^`#\n]*)/gm)].map(([, name, rest]) => ({
    page,
    name,
    options: rest.match(/--[a-z-]+/g) ?? [],
  })),
).filter(({ name }) => !name.startsWith('--'));

test('every command and option that the manual shows exists', async () => {
  expect(calls.length).toBeGreaterThan(50);
  for (const { page, name, options } of calls) {
    expect(Object.keys(COMMANDS), page).toContain(name);
    const usage = new Usage();
    addUsage(usage, (await COMMANDS[name].load()).default);
    expect(
      usage.options.map(({ long }) => long),
      `${page}: ${name}`,
    ).toEqual(expect.arrayContaining(options));
  }
});
