import type { z } from 'zod';
import type { Site } from '#loader/site.ts';
import type { Link, StepKeys, StepKind } from '#model/mapping-steps.ts';
import type { Draft } from './draft.ts';
import type { Shape } from './shape.ts';

export interface Compiled<Kind extends StepKind> {
  readonly keys: StepKeys[Kind];
  /** Of the rows that it gives. */
  readonly shape: Shape;
}

export interface StepPlace {
  /** The step itself: its own key is one of the keys here. */
  readonly site: Site;
  /** Of the rows that it takes. */
  readonly shape: Shape;
  /** Where they come from. */
  readonly from?: Link | undefined;
  readonly name: string | undefined;
  readonly mapping: Draft;
}

/** One kind of a mapping's steps: its keys, its checks, and what `run-task` is told. */
export interface MappingStep<Kind extends StepKind, Schema extends z.ZodObject = z.ZodObject> {
  /** The step's keys besides `name` and `from`. One of them is named after its kind. */
  readonly schema: Schema;
  /** Whether it takes the rows of the step before it, or of `from`. Default: it does. */
  takesRows?(written: z.output<Schema>): boolean;
  /** Gives nothing if it has reported an error, or if what it needs is broken. */
  compile(written: z.output<Schema>, place: StepPlace): Compiled<Kind> | undefined;
}

export function defineMappingStep<Kind extends StepKind, Schema extends z.ZodObject>(
  _kind: Kind,
  step: MappingStep<Kind, Schema>,
): MappingStep<Kind, Schema> {
  return step;
}

/** All of them, or nothing if one is missing. Each has been worked out by then, so each has reported its own mistake. */
export function allOf<Item>(items: readonly (Item | undefined)[]): Item[] | undefined {
  return items.includes(undefined) ? undefined : (items as Item[]);
}
