// Bundles the command line, the CDK app and the console into dist/. Usage: node scripts/build.js [--clean]
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { bundle, ROOT } from './bundle.js';

/** Libraries that most commands load. Unbundled, they are hundreds of files for Node to resolve and read. */
const BUNDLED = [
  'commander',
  'croner',
  'dotenv',
  'fastest-levenshtein',
  'jsonata',
  'picomatch',
  'slimdom',
  'yaml',
  'zod',
];

/** Half of zod is its messages in other languages, which esbuild cannot see are unused. */
const zodInEnglish = {
  name: 'zod-in-english',
  setup(build) {
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

const { dependencies } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const clean = process.argv.includes('--clean');

await Promise.all([
  bundle(
    'dist',
    {
      // Each command is a chunk of its own, loaded when it is called.
      entryPoints: {
        main: 'src/cli/main.ts',
        app: 'cdk/app.ts',
        index: 'cdk/index.ts',
        'formula-thread': 'src/host/local/formulas/thread.ts',
      },
      platform: 'node',
      target: 'node20.19',
      external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
      plugins: [zodInEnglish],
      // For the libraries that are CommonJS.
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    },
    { clean },
  ),
  bundle(
    'dist/console',
    {
      entryPoints: ['main.tsx', 'main.css', 'icon.svg'].map((name) => `src/console/web/${name}`),
      minify: true,
      loader: { '.svg': 'copy', '.woff2': 'file' },
    },
    { clean },
  ),
]);
