import type { EventEmitter } from 'node:events';
import { z } from 'zod';
import type { Compilation } from '#compiler/compile.ts';
import type { Options } from '#model/command.ts';
import { byteSize, type JsonObject } from '#model/json.ts';
import { INPUT_BYTES } from '#model/limits.ts';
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

/** One call of the console's API. Its input and result are JSON. A `CommandError` is shown to the user as it is. */
export interface ApiCall<Input extends z.ZodType = z.ZodType, Result = unknown> {
  readonly input: Input;
  answer(input: z.output<Input>, workspace: Workspace): Result | Promise<Result>;
}

export function defineCall<Input extends z.ZodType, Result>(
  input: Input,
  answer: ApiCall<Input, Result>['answer'],
): ApiCall<Input, Result> {
  return { input, answer };
}

export const ofRun = z.object({ runId: z.string() });

/** What was typed into a form of fields, for `fitInput` with `typed`. It may be as large as a caller's input. */
export const typedValues: z.ZodType<JsonObject, JsonObject> = z
  .record(z.string(), z.json())
  .refine((values) => byteSize(values) <= INPUT_BYTES, `The input is larger than ${INPUT_BYTES / 1024} KB.`);
