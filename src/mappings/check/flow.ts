import { z } from 'zod';
import { parse } from '#loader/parse.ts';
import type { Site } from '#loader/site.ts';
import type { JsonObject } from '#model/json.ts';
import { type Link, linksOf, type StepKind, type StepPlan } from '#model/mapping-steps.ts';
import { MAPPING_STEPS } from '../steps/checks.ts';
import type { Draft, DraftStep } from './draft.ts';
import { Shape } from './shape.ts';
import { allOf, type MappingStep } from './step-kind.ts';

/** The keys that any step may have. */
export const stepHead = z.object({
  name: z
    .string()
    .regex(/^[^.]+$/, "A step's name cannot hold a dot.")
    .optional()
    .describe('What later steps, faults and row counts call it.'),
  description: z.string().optional().describe('A note for people.'),
  from: z
    .string()
    .optional()
    .describe('The earlier step whose rows it takes, or Router.Group. Default: the step before.'),
});

/** What a router is called unless it has a name. */
const ROUTER = 'Router';

const KINDS = Object.keys(MAPPING_STEPS) as StepKind[];

/** The steps that are worth running though nothing takes their rows. */
const EFFECTS: readonly StepKind[] = ['write', 'procedure', 'lookup', 'java', 'script', 'derive', 'route', 'todo'];

/** A mapping's steps, each with the rows that it takes; or nothing if one has a mistake. */
export function compileSteps(written: readonly JsonObject[], site: Site, mapping: Draft): StepPlan[] | undefined {
  for (const [index, step] of written.entries()) mapping.steps.push(compileStep(step, site.at(index), mapping));
  const plans = allOf(mapping.steps.map(({ plan }) => plan));
  const taken = new Set(plans?.flatMap(linksOf).map(({ step }) => step));
  for (const [index, { kind, label }] of (plans ?? []).entries()) {
    const isUsed = taken.has(index) || EFFECTS.includes(kind) || plans?.[index + 1]?.kind === 'todo';
    if (!isUsed) site.at(index, kind).reportKey('unused-rows', { step: label });
  }
  return plans;
}

function compileStep(written: JsonObject, site: Site, mapping: Draft): DraftStep {
  const head = parse(stepHead, written, site);
  const name = head?.name ?? ('route' in written ? ROUTER : undefined);
  const broken: DraftStep = { name, site, plan: undefined, shape: Shape.ANY };
  const kind = kindOf(written, site);
  if (!head || !kind) return broken;
  const other = mapping.steps.find((step) => name !== undefined && step.name?.toLowerCase() === name.toLowerCase());
  if (other) site.at('name').report('duplicate-name', { what: 'step', name: other.name ?? '', other: `${other.site}` });

  const step: MappingStep<StepKind> = MAPPING_STEPS[kind];
  const keys = parse(step.schema.extend(stepHead.shape), written, site);
  if (!keys) return broken;
  const takesRows = step.takesRows?.(keys) ?? true;
  if (!takesRows && head.from !== undefined) {
    site.at('from').reportKey('key-conflict', { key: 'from', because: `this ${kind} names its own rows` });
  }
  const input = takesRows ? inputOf(head.from, site, kind, mapping) : undefined;
  mapping.catalog.onStep?.(site, input?.shape.fields ?? []);
  const from = input && { step: input.step, group: input.group };
  const compiled = step.compile(keys, {
    site,
    from,
    name,
    mapping,
    shape: takesRows ? (input?.shape ?? Shape.ANY) : Shape.NONE,
  });
  if (!compiled || (takesRows && !input)) return broken;
  const label = name ?? `${kind} (step ${mapping.steps.length + 1})`;
  return { name, site, plan: { kind, label, from, keys: compiled.keys } as StepPlan, shape: compiled.shape };
}

function kindOf(written: JsonObject, site: Site): StepKind | undefined {
  const [kind, second] = Object.keys(written).filter((key): key is StepKind => Object.hasOwn(MAPPING_STEPS, key));
  if (second)
    return site
      .at(second)
      .reportKey('key-conflict', { key: second, because: `this step is a ${kind}; begin the next one with "- "` });
  if (kind) return kind;
  const key = Object.keys(written).find((each) => !Object.hasOwn(stepHead.shape, each));
  if (key !== undefined)
    return site.at(key).reportKey('unknown-name', { what: 'kind of mapping step', name: key, known: KINDS });
  return site.report('missing-one-of', { detail: `A step needs one of the keys ${KINDS.join(', ')}.` });
}

function inputOf(
  from: string | undefined,
  site: Site,
  kind: StepKind,
  mapping: Draft,
): (Link & { shape: Shape }) | undefined {
  if (from !== undefined) return mapping.link(from, site.at('from'));
  const before = mapping.steps.at(-1);
  if (before && before.plan?.kind !== 'route') return { step: mapping.steps.length - 1, shape: before.shape };
  const because = before
    ? `after a router, name one of its groups, as in "from: ${before.name}.default".`
    : 'a mapping begins with a "read".';
  return site.at(kind).reportKey('no-rows', { because });
}
