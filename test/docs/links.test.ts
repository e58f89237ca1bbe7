import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, ROOT, readPage } from '../support/manual.ts';

const proseOf = (page) => readPage(page).replace(/^ *```[\s\S]*?^ *```$/gm, '');

/** What GitHub makes of a page's headings. */
function anchorsOf(page) {
  const titles = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) => title.toLowerCase());
  return titles.map((title) => title.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

/** The links of a page that stay within the repository. */
function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`]*`/g, '');
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    file: file ? path.posix.join(path.posix.dirname(page), file) : page,
    anchor,
  }));
}

const leads = ({ file, anchor }) => fs.existsSync(new URL(file, ROOT)) && (!anchor || anchorsOf(file).includes(anchor));

test.each(PAGES)('each link of %s leads to a file, and to a heading in it', (page) => {
  expect(linksOf(page).filter((link) => !leads(link))).toEqual([]);
});

test('the index leads to every page of the manual', () => {
  const linked = ['docs/README.md', ...linksOf('docs/README.md').map(({ file }) => file)];
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});
