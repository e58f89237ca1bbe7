import { isObject, type JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { inShort, keysOf, pick } from './graph.ts';

/** What a kind of step is called, and the one line that tells one such step from another. */
export type Caption = readonly [title: string, detail?: (step: JsonObject) => string];

/** `wait` is also a key of two other kinds, so it comes after them. */
export const PROCESS_CAPTIONS: Readonly<Record<string, Caption>> = {
  assign: ['Assign', (step) => keysOf(step.assign)],
  call: ['Call', (step) => inShort(step.call)],
  runTask: ['Run task', (step) => inShort(step.runTask)],
  process: ['Subprocess', (step) => inShort(step.process)],
  email: ['Email', (step) => pick(step.email, 'subject') || pick(step.email, 'to')],
  decide: ['Decision'],
  forEach: [
    'For each',
    (step) => `${inShort(step.as) || 'item'} in ${pick(step.forEach, 'connection', 'path', 'table', 'sql')}`,
  ],
  parallel: ['Parallel'],
  do: ['Group'],
  jump: ['Jump', (step) => `to ${inShort(step.jump)}`],
  wait: ['Wait', (step) => inShort(step.wait)],
  throw: ['Throw', (step) => pick(step.throw, 'code')],
  rethrow: ['Rethrow'],
  end: ['End run'],
  publish: ['Publish', (step) => inShort(step.publish)],
  reply: ['Reply', (step) => pick(step.reply, 'status')],
  receive: ['Receive', (step) => inShort(step.receive)],
  todo: ['To do', (step) => inShort(step.todo)],
};

const PLACE = ['connection', 'path', 'table', 'sql', 'call', 'procedure', 'name'];

/** Where a step can be described better than by `mappingCaption`'s default. */
const MAPPING_CAPTIONS: Readonly<Record<string, Caption>> = {
  read: ['Read', (step) => pick(step.read, ...PLACE)],
  write: ['Write', (step) => pick(step.write, ...PLACE)],
  derive: ['Derive', (step) => keysOf(step.derive)],
  route: ['Route', (step) => keysOf(step.route)],
  lookup: ['Lookup', (step) => pick(step.lookup, ...PLACE)],
  join: ['Join', (step) => (isObject(step.join) ? `on ${keysOf(step.join.on)}` : '')],
  aggregate: ['Aggregate', (step) => pick(step.aggregate, 'by').replace(/^./, 'by $&')],
  distinct: ['Distinct', (step) => (step.distinct === true ? '' : inShort(step.distinct))],
  normalize: ['Normalize'],
  sequence: ['Sequence', (step) => pick(step.sequence, 'field')],
  procedure: ['Procedure', (step) => pick(step.procedure, ...PLACE)],
  union: ['Union'],
  java: ['Java'],
  script: ['Script'],
  mask: ['Mask', (step) => keysOf(step.mask)],
  rename: ['Rename', (step) => keysOf(step.rename)],
  todo: ['To do', (step) => inShort(step.todo)],
};

/** The keys that a mapping's step may have beside the one that names its kind. */
const SIDE_KEYS = ['name', 'description', 'from', 'variables', 'original'];

export function mappingCaption(kind: string): Caption {
  return own(MAPPING_CAPTIONS, kind) ?? [kind.charAt(0).toUpperCase() + kind.slice(1), (step) => inShort(step[kind])];
}

export function describeMappingStep(step: JsonObject): ReturnType<typeof describeStep> {
  const kind = kindOf(step, MAPPING_CAPTIONS) ?? Object.keys(step).find((key) => !SIDE_KEYS.includes(key));
  return describeStep(step, kind === undefined ? {} : { [kind]: mappingCaption(kind) });
}

function kindOf(step: JsonObject, captions: Readonly<Record<string, Caption>>): string | undefined {
  return Object.keys(captions).find((key) => Object.hasOwn(step, key));
}

export function describeStep(
  step: JsonObject,
  captions: Readonly<Record<string, Caption>>,
): { kind: string; title: string; detail: string } {
  const kind = kindOf(step, captions) ?? 'unknown';
  const [title, detail]: Caption = captions[kind] ?? ['Unknown step', keysOf];
  const name = inShort(step.name);
  return { kind, title: name || title, detail: detail?.(step) || (name && title) };
}
