import fs from 'node:fs';

export const ROOT = new URL('../../', import.meta.url);
export const TUTORIAL = 'docs/getting-started/tutorial.md';

/** Every page, as its path from the repository's root. */
export const PAGES = [
  ...fs.readdirSync(ROOT),
  ...fs.readdirSync(new URL('docs', ROOT), { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));

export const readPage = (page) => fs.readFileSync(new URL(page, ROOT), 'utf8');
