import { z } from 'zod';
import { byteSize, type JsonObject } from '#model/json.ts';
import { INPUT_BYTES } from '#model/limits.ts';

export const ofRun = z.object({ runId: z.string() });

/** What was typed into a form of fields, for `fitInput` with `typed`. It may be as large as a caller's input. */
export const typedValues: z.ZodType<JsonObject, JsonObject> = z
  .record(z.string(), z.json())
  .refine((values) => byteSize(values) <= INPUT_BYTES, `The input is larger than ${INPUT_BYTES / 1024} KB.`);
