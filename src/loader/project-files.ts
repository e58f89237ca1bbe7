import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';

/** The compiler's only access to a project's files. Paths are absolute. */
export interface ProjectFileSystem {
  /** The YAML files under `dir`, at any depth, in a stable order. */
  yamlFiles(dir: string): string[];
  /** Undefined if there is no such file. */
  read(file: string): Uint8Array | undefined;
  isFolder(dir: string): boolean;
}

export const diskFiles: ProjectFileSystem = {
  yamlFiles: (dir) => yamlFilesIn(dir, new Set()),
  read: (file) => (statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined),
  isFolder: (dir) => statSync(dir, { throwIfNoEntry: false })?.isDirectory() ?? false,
};

/** Follows symbolic links, and reads each folder only once. */
function yamlFilesIn(dir: string, seen: Set<string>): string[] {
  const real = realpathSync(dir);
  if (seen.has(real)) return [];
  seen.add(real);
  return readdirSync(dir)
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .sort()
    .map((name) => path.join(dir, name))
    .flatMap((file) => {
      if (diskFiles.isFolder(file)) return yamlFilesIn(file, seen);
      return isYaml(file) ? [file] : [];
    });
}

/** An in-memory file system, keyed by path relative to `dir`. */
export function memoryFiles(dir: string, files: Readonly<Record<string, string | Uint8Array>>): ProjectFileSystem {
  const held = new Map(Object.entries(files).map(([name, content]) => [path.resolve(dir, name), Buffer.from(content)]));
  return {
    yamlFiles: () => [...held.keys()].filter(isYaml).sort(),
    read: (file) => held.get(file),
    isFolder: (folder) => [...held.keys()].some((file) => file.startsWith(folder + path.sep)),
  };
}

export function isYaml(file: string): boolean {
  return /\.ya?ml$/i.test(file);
}
