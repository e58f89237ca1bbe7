import type { IfExists } from '#model/files.ts';
import { filePath } from '#platform/files/paths.ts';

export interface OutputFile {
  readonly connection: string;
  readonly path: string;
  readonly ifExists: IfExists;
  /** The file on this disk. */
  readonly disk: string;
  /** The first line of the target names its columns. */
  readonly hasHeader?: boolean | undefined;
  /** For an append that is to begin its file: makes what to add instead, if another run has begun it meanwhile. */
  readonly ifBegun?: (() => Promise<string>) | undefined;
}

/** The files that a task has made. None is seen on its connection until the task commits. */
export class OutputFiles {
  readonly files: OutputFile[] = [];
  readonly outdated: Pick<OutputFile, 'connection' | 'path'>[] = [];

  /** The files that wait to go to this path, in order. */
  pending(connection: string, path: string): OutputFile[] {
    return this.files.filter((output) => output.connection === connection && filePath(output.path) === filePath(path));
  }

  add(output: OutputFile): void {
    this.files.push(output);
  }

  /** The file is removed when the others have been published. */
  remove(connection: string, path: string): void {
    this.outdated.push({ connection, path });
  }
}
