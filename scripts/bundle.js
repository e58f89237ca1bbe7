// Writes one bundle into dist/ without breaking a command that is running from it.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const LICENCES = 'licences.txt';

/** A running command loads chunks lazily, so those of the last build, and of builds this shortly before it, stay. */
const GRACE_MS = 10 * 60_000;

/** With `clean`, all chunks of earlier builds are deleted. */
export async function bundle(outdir, options, { clean }) {
  const folder = path.resolve(ROOT, outdir);
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    legalComments: 'none',
    write: false,
    metafile: true,
    logLevel: 'warning',
    ...options,
  });
  fs.mkdirSync(folder, { recursive: true });
  const keepFrom = clean ? Infinity : modified(path.join(folder, LICENCES)) - GRACE_MS;

  const files = new Map(outputFiles.map((file) => [file.path, file.contents]));
  files.set(path.join(folder, LICENCES), licences(Object.keys(metafile.inputs)));
  // A chunk's name holds its hash, so no command sees the new build before the files with fixed names are replaced.
  const isChunk = (file) => /-[A-Z0-9]{8}\.\w+$/.test(file);
  for (const [file, contents] of [...files].sort(([a], [b]) => isChunk(b) - isChunk(a))) replace(file, contents);

  for (const name of fs.readdirSync(folder).filter(isChunk)) {
    const file = path.join(folder, name);
    if (!files.has(file) && modified(file) < keepFrom) fs.rmSync(file, { force: true });
  }
}

function modified(file) {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function replace(file, contents) {
  const draft = `${file}.${process.pid}`;
  fs.writeFileSync(draft, contents);
  fs.renameSync(draft, file);
}

/** The licence of each library that one of the files belongs to: its text, or its name if the library has none. */
function licences(files) {
  const folders = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const sections = [...new Set(folders)].sort().map((folder) => {
    const read = (name) => fs.readFileSync(path.resolve(ROOT, folder, name), 'utf8');
    const { name, license } = JSON.parse(read('package.json'));
    const texts = fs
      .readdirSync(path.resolve(ROOT, folder))
      .filter((each) => /^licen[cs]e/i.test(each))
      .map(read);
    return `# ${name}\n\n${texts.join('\n\n') || license}`;
  });
  return sections.join('\n\n');
}
