import { FaultError } from '#model/fault.ts';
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
    if (this.pending(output.connection, output.path).length > 0 && output.ifExists !== 'append') {
      throw new FaultError(
        'File.Exists',
        `An earlier step writes "${output.path}" too. Bring the rows together with "union", or set "ifExists: append".`,
      );
    }
    this.files.push(output);
  }

  /** The file goes when the others have been published. */
  remove(connection: string, path: string): void {
    this.outdated.push({ connection, path });
  }
}
