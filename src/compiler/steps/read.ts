import { z } from 'zod';
import { parse } from '#loader/parse.ts';
import { nearest } from '#loader/problems/hint.ts';
import type { Site } from '#loader/site.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { type CommonKeys, commonKeys, defineStep, type KeyPath, type Step, type StepKind, steps } from './step.ts';
import { STEP_KINDS } from './table.ts';

const MAX_DEPTH = 30;

/** Each kind's keys together with the common ones. */
const STEP_SCHEMAS = new Map(
  Object.entries(STEP_KINDS).map(([key, kind]) => [key, z.strictObject({ ...kind.schema.shape, ...commonKeys.shape })]),
);

export function readSteps(written: unknown, site: Site, depth = 0): Step[] {
  if (!Array.isArray(written)) return [];
  if (depth > MAX_DEPTH) return site.report('too-deep', { levels: MAX_DEPTH }) ?? [];
  return written.flatMap((each: Json, index) => readStep(each, site.at(index), depth));
}

function readStep(written: Json, site: Site, depth: number): Step[] {
  const key = kindOf(written, site);
  const [kind, schema] = key === undefined ? [] : [STEP_KINDS[key], STEP_SCHEMAS.get(key)];
  const keys = schema && parse(schema, written, site);
  if (!kind || !keys) return placeholdersFor(written, site);
  const common = keys as CommonKeys;
  const inside = (path: KeyPath): Step[] => readSteps(valueAt(keys, path), site.at(...path), depth + 1);
  const blocks = (kind.blocks?.(keys) ?? []).map(inside);
  const handlers = common.catch.map((_, index) => inside(['catch', index, 'steps']));
  const label = common.name ?? kind.label(keys);
  return [{ id: site.path.join('.'), kind, keys, common, blocks, handlers, site, label, named: 'name' in common }];
}

function kindOf(written: Json, site: Site): string | undefined {
  const known = Object.keys(STEP_KINDS);
  if (!isObject(written)) return site.report('not-a-step', { known });
  const present = Object.keys(written).filter((key) => known.includes(key));
  // `wait` is a kind of step, and also a key of two others.
  const [key, other] = present.filter((each) => !present.some((by) => by !== each && takes(by, each)));
  if (key !== undefined && other !== undefined)
    return site.at(other).reportKey('two-steps', { first: key, second: other });
  if (key !== undefined) return key;
  const strange = Object.keys(written).filter((each) => !(each in commonKeys.shape));
  const name = strange.find((each) => nearest(each, known)) ?? strange[0];
  if (name === undefined) return site.report('not-a-step', { known });
  return site.at(name).reportKey('unknown-name', { what: 'kind of step', name, known });
}

function takes(kind: string, key: string): boolean {
  return key in (STEP_KINDS[kind]?.schema.shape ?? {});
}

function valueAt(keys: unknown, path: KeyPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], keys);
}

/** The keys that lead from a step to the steps inside it, such as `decide`, `otherwise` and `catch`. */
const NESTING_KEYS = new Set([...STEP_SCHEMAS.values()].flatMap((schema) => keysToSteps(schema) ?? []));

/** Undefined if there are no steps in `schema`. */
function keysToSteps(schema: z.core.$ZodType): string[] | undefined {
  if (schema instanceof z.ZodArray) return schema.element === steps.element ? [] : keysToSteps(schema.element);
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodOptional) return keysToSteps(schema.unwrap());
  const options = schema instanceof z.ZodUnion ? schema.options.map(keysToSteps) : [];
  const members = Object.entries(schema instanceof z.ZodObject ? schema.shape : {}).map(([key, member]) => {
    const deeper = keysToSteps(member);
    return deeper && [key, ...deeper];
  });
  const found = [...options, ...members].filter((keys) => keys !== undefined);
  return found.length > 0 ? found.flat() : undefined;
}

const unreadable: StepKind = defineStep({ schema: z.object({}), label: () => '', lower: () => undefined });

/** The names and `into`s of an invalid step, so that the steps that use them give no follow-up errors. */
function placeholdersFor(written: Json, site: Site): Step[] {
  if (Array.isArray(written)) return written.flatMap((each, index) => placeholdersFor(each, site.at(index)));
  if (!isObject(written)) return [];
  const text = (key: string): JsonObject => (typeof written[key] === 'string' ? { [key]: written[key] } : {});
  const common: CommonKeys = { ...text('name'), catch: [] };
  const id = site.path.join('.');
  const label = common.name ?? '';
  return [
    { id, kind: unreadable, keys: text('into'), common, blocks: [], handlers: [], site, label, named: label !== '' },
    ...[...NESTING_KEYS].flatMap((key) => placeholdersFor(written[key] ?? null, site.at(key))),
  ];
}
