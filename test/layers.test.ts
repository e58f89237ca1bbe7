// The folders form layers. Biome refuses a cycle among files.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

/** A folder imports only from those before it, types included. */
const LAYERS = [
  'src/model',
  'src/platform',
  'src/loader',
  'src/formats',
  'src/expressions',
  'src/xquery',
  'src/runs',
  'src/connections',
  'src/mappings',
  'src/import',
  'src/compiler',
  'src/engine',
  'lambdas',
  'src/host',
  'cdk',
  'src/testing',
  'src/console',
  'src/cli',
];

const ROOT = path.join(import.meta.dirname, '..');
const { imports: ALIASES } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

const layerOf = (file) => /^(src\/)?[^/]+/.exec(file)[0];
const isTest = (file) => /^test\/|\.(test|contract)\.ts$/.test(file);

const imports = ['cdk', 'lambdas', 'src', 'test']
  .flatMap((top) =>
    fs.readdirSync(path.join(ROOT, top), { recursive: true }).map((name) => `${top}/${name.replaceAll(path.sep, '/')}`),
  )
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    [...fs.readFileSync(path.join(ROOT, file), 'utf8').matchAll(/(?:from |import[ (])'([.#][^']*)'/g)].map(
      ([, written]) => {
        const [, alias, rest] = /^(#\w+\/)(.*)/.exec(written) ?? [];
        const to = alias
          ? path.posix.join(ALIASES[`${alias}*`].replace('*', rest))
          : path.posix.join(file, '..', written);
        return { file, written, to };
      },
    ),
  );

const offending = (offends) => imports.filter(offends).map(({ file, written }) => `${file}: ${written}`);

test('each folder of src is a layer', () => {
  const folders = fs.readdirSync(path.join(ROOT, 'src')).map((name) => `src/${name}`);
  expect(folders.sort()).toEqual(LAYERS.filter((layer) => layer.startsWith('src/')).sort());
  expect(imports.length).toBeGreaterThan(1000);
});

test('no import goes up the layers, or from the source to a test', () => {
  const goesUp = ({ file, to }) => isTest(to) || LAYERS.indexOf(layerOf(to)) > LAYERS.indexOf(layerOf(file));
  expect(offending((each) => !isTest(each.file) && goesUp(each))).toEqual([]);
});

test('an import from another layer begins with #, and none climbs three folders', () => {
  const leavesLayer = ({ file, written, to }) =>
    written.startsWith('.') && /\.tsx?$/.test(to) && layerOf(to) !== layerOf(file);
  expect(offending((each) => leavesLayer(each) || each.written.startsWith('../../../'))).toEqual([]);
});
