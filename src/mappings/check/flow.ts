import { z } from 'zod';
import { parse } from '#loader/parse.ts';
import type { Site } from '#loader/site.ts';
import type { JsonObject } from '#model/json.ts';
import { ALL_FIELDS, linksOf, type StepLink, type StepPlan } from '#model/mapping-steps.ts';
import * as table from '../steps/table.ts';
import type { DraftStep, MappingDraft } from './draft.ts';
import { RowShape } from './shape.ts';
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

export const MAPPING_STEPS: Readonly<Record<string, MappingStep>> = { ...table };

const KINDS = Object.keys(MAPPING_STEPS);

/** Compiles a mapping's steps and links each to its input. Undefined if any step has an error. */
export function compileSteps(
  written: readonly JsonObject[],
  site: Site,
  mapping: MappingDraft,
): StepPlan[] | undefined {
  for (const [index, step] of written.entries()) mapping.steps.push(compileStep(step, site.at(index), mapping));
  const plans = allOf(mapping.steps.map(({ plan }) => plan));
  const taken = new Set(plans?.flatMap(linksOf).map(({ step }) => step));
  for (const [index, { kind, label }] of (plans ?? []).entries()) {
    const isUsed = taken.has(index) || MAPPING_STEPS[kind]?.canEndFlow || plans?.[index + 1]?.unfinished;
    if (!isUsed) site.at(index, kind).reportKey('unused-rows', { step: label });
  }
  return plans;
}

function compileStep(written: JsonObject, site: Site, mapping: MappingDraft): DraftStep {
  const head = parse(stepHead, written, site);
  const kind = kindOf(written, site);
  const step = kind === undefined ? undefined : MAPPING_STEPS[kind];
  const name = head?.name ?? step?.defaultName;
  const broken: DraftStep = { name, site, plan: undefined, shape: RowShape.ANY };
  if (!head || !kind || !step) return broken;
  const other = mapping.steps.find((step) => name !== undefined && step.name?.toLowerCase() === name.toLowerCase());
  if (other) site.at('name').report('duplicate-name', { what: 'step', name: other.name ?? '', other: `${other.site}` });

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
    shape: takesRows ? (input?.shape ?? RowShape.ANY) : RowShape.NONE,
  });
  if (!compiled || (takesRows && !input)) return broken;
  const label = name ?? `${kind} (step ${mapping.steps.length + 1})`;
  const { plan, shape } = compiled;
  const added = input && !plan.lineage ? shape.without(input.shape.names).names : [];
  const lineage = plan.lineage ?? added.map((field) => ({ name: field, dependsOn: ALL_FIELDS }) as const);
  return { name, site, plan: { ...plan, kind, label, from, lineage }, shape };
}

function kindOf(written: JsonObject, site: Site): string | undefined {
  const [kind, second] = Object.keys(written).filter((key) => Object.hasOwn(MAPPING_STEPS, key));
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
  kind: string,
  mapping: MappingDraft,
): (StepLink & { shape: RowShape }) | undefined {
  if (from !== undefined) return mapping.link(from, site.at('from'));
  const before = mapping.steps.at(-1);
  if (before && !before.plan?.groups) return { step: mapping.steps.length - 1, shape: before.shape };
  const because = before
    ? `after a router, name one of its groups, as in "from: ${before.name}.default".`
    : 'a mapping begins with a "read".';
  return site.at(kind).reportKey('no-rows', { because });
}
