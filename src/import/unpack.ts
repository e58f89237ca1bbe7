import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { unzipSync } from 'fflate';
import { CommandError } from '#model/command.ts';
import { Skip } from './asset.ts';

const MEGABYTE = 2 ** 20;

export const LIMITS = { fileMegabytes: 64, zipMegabytes: 256, totalMegabytes: 1024, files: 100_000, zipDepth: 4 };

/** By path. A zip counts as a folder. An unreadable file maps to the reason. */
export type Files = Map<string, Uint8Array | Skip>;

/** Reads a file or a folder, and the zips in it, into memory. `except` is a folder to pass over. */
export function unpack(given: string, except?: string): Files {
  const files: Files = new Map();
  const spent = { bytes: 0, files: 0 };

  const admit = (name: string, bytes: number): boolean => {
    const limit = /\.zip$/i.test(name) ? LIMITS.zipMegabytes : LIMITS.fileMegabytes;
    const fits = bytes <= limit * MEGABYTE;
    if (fits) spent.bytes += bytes;
    else files.set(name, new Skip('past-limit', `It is larger than ${limit} MB.`));
    if (++spent.files > LIMITS.files || spent.bytes > LIMITS.totalMegabytes * MEGABYTE) {
      const most = `${LIMITS.files.toLocaleString('en')} files and ${LIMITS.totalMegabytes} MB`;
      throw new CommandError(`One import takes ${most}, unpacked. ${name} goes past that: import a part at a time.`);
    }
    return fits;
  };

  const add = (name: string, bytes: Uint8Array, depth: number): void => {
    if (!/\.zip$/i.test(name)) files.set(name, bytes);
    else if (depth < LIMITS.zipDepth) open(name, bytes, depth + 1);
    else files.set(name, new Skip('past-limit', `Zips are opened ${LIMITS.zipDepth} deep.`));
  };

  const open = (name: string, zip: Uint8Array, depth: number): void => {
    const inside = (entry: string): string => [name, ...entry.split(/[\\/]/).filter(isPlainName)].join('/');
    const before = spent.files;
    const admitted = new Set<string>();
    let entries: Record<string, Uint8Array>;
    try {
      // All sizes are added up before anything is inflated. An entry never inflates past the size that it states.
      unzipSync(zip, {
        filter({ name: entry, size, originalSize }) {
          const wanted = !/[\\/]$/.test(entry) && !entry.split(/[\\/]/).some(isClutter);
          if (wanted && admit(inside(entry), Math.max(size, originalSize))) admitted.add(entry);
          return false;
        },
      });
      entries = unzipSync(zip, { filter: (entry) => admitted.has(entry.name) });
    } catch (error) {
      if (error instanceof CommandError) throw error;
      files.set(name, new Skip('broken-file', `The zip is damaged or cut short (${(error as Error).message}).`));
      return;
    }
    if (spent.files === before) files.set(name, new Skip('unknown-file', 'The zip holds nothing to read.'));
    for (const [entry, bytes] of Object.entries(entries)) add(inside(entry), bytes, depth);
  };

  const visit = (file: string, name: string): void => {
    try {
      const stats = file === given ? statSync(file) : lstatSync(file);
      if (stats.isDirectory()) {
        const children = file === except ? [] : readdirSync(file).filter((child) => !isClutter(child));
        for (const child of children) visit(path.join(file, child), path.posix.join(name, child));
      } else if (!stats.isFile()) files.set(name, new Skip('unknown-file', 'Links and devices are not followed.'));
      else if (admit(name, stats.size)) add(name, readFileSync(file), 0);
    } catch (error) {
      if (error instanceof CommandError) throw error;
      files.set(name, new Skip('broken-file', `It cannot be read: ${(error as Error).message}`));
    }
  };

  // A bundle that was unzipped is known by its folder's name.
  const named =
    !statSync(given).isDirectory() || statSync(path.join(given, 'metadata.meta'), { throwIfNoEntry: false });
  visit(given, named ? path.basename(given) : '');
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function isPlainName(name: string): boolean {
  return !['', '.', '..'].includes(name);
}

/** Informatica's side files in git are hidden too, but hold the assets' GUIDs. */
function isClutter(name: string): boolean {
  return (/^\.[^.]/.test(name) && !name.endsWith('.vc.json')) || ['__MACOSX', 'node_modules'].includes(name);
}
