import type { EventEmitter } from 'node:events';
import type { Compilation } from '#compiler/compile.ts';
import type { Options } from '#model/command.ts';
import type { ConsoleRuntime } from './runtime.ts';

/** What has changed on the server. An open page then reloads the data that it shows. */
export type ChangeTopic = 'project' | 'runs';

export type Changes = EventEmitter<{ change: [ChangeTopic]; close: [] }>;

/** What `serve` provides to the console. */
export interface Workspace {
  readonly options: Options;
  /** Where the gateway answers. */
  readonly url: string;
  readonly changes: Changes;
  /** The files as they were last read, with or without errors. */
  compilation(): Compilation;
  /** Reads the files again now, and resolves when they are being served. */
  reload(): Promise<void>;
  /** Before there is a build without errors, the runtime has a project with nothing in it. */
  withRuntime<Result>(work: (runtime: ConsoleRuntime) => Promise<Result>): Promise<Result>;
}
