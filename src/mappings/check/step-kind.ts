import type { z } from 'zod';
import type { Site } from '#loader/site.ts';
import type { StepLink, StepTraits } from '#model/mapping-steps.ts';
import type { MappingDraft } from './draft.ts';
import type { RowShape } from './shape.ts';

export interface CompiledStep<Plan extends StepTraits> {
  /** Plain data, which the step's `run` gets. */
  readonly plan: Plan;
  /** Of the rows that it gives. */
  readonly shape: RowShape;
}

export interface StepContext {
  /** The step itself: its own key is one of the keys here. */
  readonly site: Site;
  /** Of the rows that it takes. */
  readonly shape: RowShape;
  /** Where they come from. */
  readonly from?: StepLink | undefined;
  readonly name: string | undefined;
  readonly mapping: MappingDraft;
}

/** One kind of mapping step, as the compiler sees it. */
export interface MappingStep<Schema extends z.ZodObject = z.ZodObject, Plan extends StepTraits = StepTraits> {
  /** The step's keys besides `name` and `from`. One of them is named after its kind. */
  readonly schema: Schema;
  /** What it is called unless it has a `name`. Default: its kind and number. */
  readonly defaultName?: string;
  /** It is worth running though no step takes its rows. */
  readonly canEndFlow?: boolean;
  /** Whether it takes the rows of the step before it, or of `from`. Default: it does. */
  takesRows?(written: z.output<Schema>): boolean;
  /** Gives nothing if it has reported an error, or if what it needs is broken. */
  compile(written: z.output<Schema>, context: StepContext): CompiledStep<Plan> | undefined;
}

export function defineMappingStep<Schema extends z.ZodObject, Plan extends StepTraits>(
  step: MappingStep<Schema, Plan>,
): MappingStep<Schema, Plan> {
  return step;
}

/** All of the items, or nothing if one is missing. It takes an array, so that every item has reported its own problem. */
export function allOf<Item>(items: readonly (Item | undefined)[]): Item[] | undefined {
  return items.includes(undefined) ? undefined : (items as Item[]);
}
