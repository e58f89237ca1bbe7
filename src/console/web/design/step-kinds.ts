import type { JsonSchema } from '#compiler/reference/json-schema.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { type Caption, mappingCaption, PROCESS_CAPTIONS } from '../../graph/captions.ts';
import { blank, type Shape, shapeNamed } from '../forms/schema.ts';

export interface StepKind {
  readonly key: string;
  readonly title: string;
  readonly description: string;
  readonly shape: Shape;
  /** A new step of this kind. */
  readonly fresh: Json;
}

/** Where the least that the schema takes would be a poor start. */
const FRESH: Readonly<Record<string, JsonObject>> = {
  'step.decide': { decide: [{ when: '', steps: [] }, { otherwise: [] }] },
  'step.parallel': { parallel: [{ steps: [] }, { steps: [] }] },
  'step.forEach': { forEach: '', steps: [] },
  'step.email': { email: { to: '', subject: '', text: '' } },
  'step.wait': { wait: '1m' },
  'mappingStep.read': { read: { connection: '', path: '' } },
  'mappingStep.write': { write: { connection: '', path: '' } },
  'mappingStep.lookup': { lookup: { connection: '', table: '', on: {} } },
  'mappingStep.aggregate': { aggregate: { by: [], fields: {} } },
};

/** The kinds of step that a process or a mapping can hold. */
export function stepKinds(definitionKind: string, schema: JsonSchema): StepKind[] {
  const [prefix, captions] =
    definitionKind === 'mapping'
      ? ['mappingStep', mappingCaptions(schema)]
      : ['step', Object.entries(PROCESS_CAPTIONS)];
  return captions.flatMap(([key, [title]]) => {
    const shape = shapeNamed(`${prefix}.${key}`, schema);
    const description = shape?.properties().get(key)?.description ?? '';
    return shape ? { key, title, description, shape, fresh: FRESH[`${prefix}.${key}`] ?? blank(shape) } : [];
  });
}

/** Every kind that the schema has, with `read` and `write` first. */
function mappingCaptions({ definitions }: JsonSchema): [string, Caption][] {
  const kinds = Object.keys(definitions ?? {}).flatMap((name) => /^mappingStep\.(\w+)$/.exec(name)?.[1] ?? []);
  return [...new Set(['read', 'write', ...kinds])].map((kind) => [kind, mappingCaption(kind)]);
}
