import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '#test/support/cli.ts';
import { fetchLibrary } from './duckdb.ts';

/** An npm that notes what it is asked, and loses its connection the first time. */
const NPM = '#!/bin/sh\necho "$2 $5" >> asked\n[ "$(wc -l < asked)" -gt 1 ]\n';

test("on another platform, Lambda's library is fetched until that has worked, and then kept", () => {
  const folder = scratchFolder({ 'bin/npm': NPM });
  fs.chmodSync(path.join(folder, 'bin/npm'), 0o755);
  vi.stubEnv('PATH', [path.join(folder, 'bin'), process.env.PATH].join(path.delimiter));
  onTestFinished(() => void vi.unstubAllEnvs());

  expect(() => fetchLibrary('1.0.0', folder)).toThrow('npm install');
  const home = path.join(folder, 'duckdb-1.0.0');
  const library = path.join(home, 'node_modules/@duckdb/node-bindings-linux-arm64');
  expect([fetchLibrary('1.0.0', folder), fetchLibrary('1.0.0', folder)]).toEqual([library, library]);
  expect(fs.readFileSync(path.join(home, 'asked'), 'utf8')).toBe(
    '@duckdb/node-bindings-linux-arm64@1.0.0 --force\n'.repeat(2),
  );
});
