import { z } from 'zod';
import type { Field } from '#model/fields.ts';
import type { EvaluatePayload } from '#model/formula.ts';
import { isObject, type JsonObject } from '#model/json.ts';
import type { Platform } from '#platform/platform.ts';
import { Sealer } from '#runs/sealing.ts';
import { type Handler, stepHandler, stepPayload } from '#runs/step-handler.ts';
import { runQuery } from '#xquery/evaluate/query.ts';

const field = z.custom<Field>((value) => isObject(value) && typeof value.type === 'string');

const payload: z.ZodType<EvaluatePayload> = stepPayload.extend({
  formula: z.string(),
  // Not rebuilt by zod, which would leave out a key named __proto__.
  fields: z.custom<JsonObject>(isObject),
  types: z.record(z.string(), field),
  as: field,
  label: z.string(),
  taken: z.enum(['truth', 'text', 'html']).optional(),
  undeclared: z.string().optional(),
  now: z.string().optional(),
});

/** Evaluates a formula that a state machine cannot, such as one that computes with a secret. */
export function createHandler(platform: Pick<Platform, 'manifest' | 'log' | 'secrets'>): Handler {
  return stepHandler(platform, payload, (query, { deadline }) =>
    new Sealer(platform.secrets).unsealed(query.fields, query.as, (fields) =>
      runQuery(query, fields, {
        settings: platform.manifest,
        xml: 'object',
        now: query.now === undefined ? undefined : Date.parse(query.now),
        milliseconds: deadline - Date.now(),
      }),
    ),
  );
}
