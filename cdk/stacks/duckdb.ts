import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { cacheFolder } from '#platform/local/cache-folder.ts';
import { inScratchFolder, makeReadable } from './bundle.ts';

const LIBRARY = '@duckdb/node-bindings-linux-arm64';

/** Where in a layer Lambda looks for modules. */
export const LAYER_MODULES = 'nodejs/node_modules';

/** DuckDB's library for Lambda's platform. As an asset of its own, its 100 MB are uploaded once for each version. */
export function duckDbAsset(scope: Construct): Asset {
  const api = createRequire(import.meta.url).resolve('@duckdb/node-api');
  const require = createRequire(createRequire(api).resolve('@duckdb/node-bindings'));
  const { version }: { version: string } = require('./package.json');
  const installed = require.resolve
    .paths(LIBRARY)
    ?.map((modules) => path.join(modules, LIBRARY))
    .find((folder) => fs.existsSync(folder));
  return inScratchFolder((folder) => {
    const source = installed ?? fetchLibrary(version);
    fs.cpSync(source, path.join(folder, LAYER_MODULES, LIBRARY), { recursive: true, dereference: true });
    makeReadable(folder);
    return new Asset(scope, 'DuckDbLibrary', { path: folder, assetHash: `${LIBRARY}@${version}` });
  });
}

/** On any other platform npm does not install the library. This downloads it once, from the user's own registry. */
export function fetchLibrary(version: string, cache = cacheFolder()): string {
  const home = path.join(cache, `duckdb-${version}`);
  const done = path.join(home, 'installed');
  if (!fs.existsSync(done)) {
    fs.mkdirSync(home, { recursive: true });
    // `--force` is what lets npm install a package of another platform.
    const flags = '--force --no-save --ignore-scripts --no-audit --no-fund --loglevel=error';
    execSync(`npm install ${LIBRARY}@${version} --prefix . ${flags}`, { cwd: home, stdio: ['ignore', 2, 2] });
    fs.writeFileSync(done, '');
  }
  return path.join(home, 'node_modules', LIBRARY);
}
