// Writes the types of the CDK constructs into dist/types, for those who use them in an app of their own.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './bundle.js';

execSync('tsc -p cdk/tsconfig.types.json', { cwd: ROOT, stdio: 'inherit' });

// With the same `imports` beside them, `#model/…` leads from one declaration to another, and not to the source.
const { type, imports } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
fs.writeFileSync(path.join(ROOT, 'dist/types/package.json'), JSON.stringify({ type, imports }));
