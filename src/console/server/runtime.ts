import type { z } from 'zod';
import type { Compilation } from '#compiler/compile.ts';
import type { Invoke } from '#host/connections/check.ts';
import { localFolder } from '#host/connections/folder.ts';
import type { RunTarget } from '#host/runs/target.ts';
import { CommandError } from '#model/command.ts';
import { FaultError } from '#model/fault.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';
import { RunRefusal } from '#runs/run.ts';
import { type ApiCall, defineCall, type Workspace } from './workspace.ts';

/** Where things run, on this machine or on a deployed stack, with the last build that had no errors. */
export interface ConsoleRuntime extends RunTarget {
  /** The files that the build was made of. */
  readonly compilation: Compilation;
  readonly invoke: Invoke;
  /** Absent for a deployed stack. */
  readonly local?: Platform;
  /** Where callers reach the API. Undefined if a stack does not say. */
  apiUrl(): Promise<string | undefined>;
}

/** A call that uses the runtime. The message of a fault or a `RunRefusal` is shown to the user. */
export function defineRuntimeCall<Input extends z.ZodType, Result>(
  input: Input,
  answer: (input: z.output<Input>, runtime: ConsoleRuntime, workspace: Workspace) => Result | Promise<Result>,
): ApiCall<Input, Result> {
  return defineCall(input, (given, workspace) => onRuntime(workspace, (runtime) => answer(given, runtime, workspace)));
}

export async function onRuntime<Result>(
  workspace: Workspace,
  work: (runtime: ConsoleRuntime) => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await workspace.withRuntime(async (runtime) => work(runtime));
  } catch (error) {
    throw error instanceof FaultError || error instanceof RunRefusal ? new CommandError(error.message) : error;
  }
}

export function localFilesOf({ local }: ConsoleRuntime, connection: string): FileStore {
  const folder = local && localFolder(local, connection);
  if (folder) return folder;
  throw new CommandError(`"${connection}" has no files on this machine.`);
}
