// Makes a checkout ready to run: installs the dependencies if the lock file is newer than they are, then builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const root = new URL('../', import.meta.url);
const modified = (file) => statSync(new URL(file, root), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing the dependencies. This happens once, and can take a few minutes.');
  execSync('npm ci --include=dev', { cwd: root, stdio: ['ignore', 2, 2] });
}
await import('./build.js');
