import { randomUUID } from 'node:crypto';
import { FaultError } from '#model/fault.ts';

/** A folder's path from the root, with no slash at either end. The root itself is empty. */
export function folderPath(written: string): string {
  if (/\p{Cc}/u.test(written)) throw badPath(written, 'holds a control character, such as a line break');
  // Windows, and SFTP servers on it, take a backslash for a slash.
  if (written.split(/[/\\]/).includes('..')) {
    throw badPath(written, `holds "..", with which it could leave the connection's root`);
  }
  return written
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');
}

/** A file's path from the root, with no leading slash. */
export function filePath(written: string): string {
  const path = folderPath(written);
  if (path === '' || written.endsWith('/')) throw badPath(written, 'names no file');
  return path;
}

export function badPath(path: string, because: string): FaultError {
  return new FaultError('File.BadPath', `The path ${JSON.stringify(path)} ${because}.`, { path });
}

export function notFound(path: string): FaultError {
  return new FaultError('File.NotFound', `There is no file "${path}".`, { path });
}

export function alreadyThere(path: string): FaultError {
  return new FaultError(
    'File.Exists',
    `"${path}" is already there. To write to it, set ifExists to replace or append.`,
    { path },
  );
}

export function changedMeanwhile(path: string): FaultError {
  return new FaultError('File.Failed', `"${path}" was changed by someone else meanwhile.`);
}

/** The content has already been written, so this must not be a transient error, which would be retried. */
export function sourceRemains(target: string, { message }: Error): FaultError {
  return new FaultError('File.Failed', `"${target}" was added to, but the source may remain. ${message}`);
}

export function isFault(error: unknown, code: string): error is FaultError {
  return error instanceof FaultError && error.fault.code === code;
}

/** For a `catch`: ignores a refusal by the disk, and runs `instead`. */
export function ifRefused(instead?: () => Promise<void>): (error: unknown) => Promise<void> {
  return async (error) => (isFault(error, 'File.Failed') ? instead?.() : Promise.reject(error));
}

/** The name of a file while it is being written. No listing shows it, and no partner's wildcard matches it. */
export function partName(id: string = randomUUID()): string {
  return `.stepgate-${id}.part`;
}

/** Where a new file with a part name is uploaded first, so that whoever records that name can remove both. */
export function uploadPathOf(part: string): string {
  return `${part}.part`;
}

export function isPartName(name: string): boolean {
  return /^\.stepgate-.*\.part$/.test(name);
}
