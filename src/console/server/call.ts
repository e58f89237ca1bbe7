import { z } from 'zod';
import { byteSize, type JsonObject } from '#model/json.ts';
import { INPUT_BYTES } from '#model/limits.ts';
import type { Workspace } from './workspace.ts';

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
