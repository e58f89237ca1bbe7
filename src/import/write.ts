import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CommandError } from '#model/command.ts';
import type { ProjectFiles } from './project.ts';

/**
 * Writes all the files, or none if there is a conflict. It never writes through a symbolic link, which could lead
 * outside.
 */
export function writeProject(out: string, files: ProjectFiles, force: boolean): void {
  const names = Object.keys(files);
  const found = (name: string): ReturnType<typeof lstatSync> =>
    lstatSync(path.join(out, name), { throwIfNoEntry: false });
  try {
    const blocked = names.flatMap(foldersOf).find((folder) => found(folder)?.isDirectory() === false);
    if (blocked) throw new CommandError(`${path.join(out, blocked)} is a file or a link, where a folder is needed.`);
    const existing = force ? [] : names.filter(found);
    if (existing.length > 0) {
      const listed = existing.slice(0, 5).join(', ') + (existing.length > 5 ? ` and ${existing.length - 5} more` : '');
      throw new CommandError(`${out} already has ${listed}. Nothing was written. Add --force to overwrite.`);
    }
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(out, name);
      mkdirSync(path.dirname(file), { recursive: true });
      if (force) rmSync(file, { force: true });
      writeFileSync(file, content, { flag: 'wx' });
    }
  } catch (error) {
    throw error instanceof CommandError
      ? error
      : new CommandError(`Cannot write to ${out}. ${(error as Error).message}`);
  }
}

/** Outermost first. */
function foldersOf(name: string): string[] {
  const folder = path.posix.dirname(name);
  return folder === '.' ? [] : [...foldersOf(folder), folder];
}
