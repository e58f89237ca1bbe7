import type { z } from 'zod';
import type { Workspace } from './workspace.ts';

/** One thing that a page can ask for. Its input and result are JSON. A `Refusal` is shown to the user as it is. */
export interface Call<Input extends z.ZodType = z.ZodType, Result = unknown> {
  readonly input: Input;
  answer(input: z.output<Input>, workspace: Workspace): Result | Promise<Result>;
}

export function defineCall<Input extends z.ZodType, Result>(
  input: Input,
  answer: Call<Input, Result>['answer'],
): Call<Input, Result> {
  return { input, answer };
}
