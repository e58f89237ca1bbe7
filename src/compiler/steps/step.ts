import { z } from 'zod';
import { duration, fieldName, value } from '#loader/schemas.ts';
import type { Origin } from '../asl/graph.ts';
import type { Context } from '../process/context.ts';

/** Nested steps. Each is parsed separately, so that an error in one does not hide errors in the next. */
export const steps = z.array(z.unknown()).meta({ id: 'steps' });

export const into = z.string().describe('The `temp.` or `output.` field that takes the result.');

export const given = z.record(z.string(), value).default({});

export const itemField = fieldName.describe('The `temp.` field that holds the item, inside the loop.');

/** `Http.5xx` means here what `5xx` means to `accept`. */
const faultGlob = z
  .string()
  .regex(/^(?!States\.)/, 'Step Functions keeps this name for itself. Write a fault such as Timeout, or "*" for all.')
  .transform((glob) => glob.replace(/^(Http\.\d)xx$/, '$1*'));

const faults = z.union([faultGlob.transform((glob) => [glob]), z.array(faultGlob).min(1)]);

/** The keys that any step takes. */
export const commonKeys = z.object({
  name: z.string().min(1).max(80).optional().describe('Its name in the history, and for `jump`.'),
  description: z.string().optional().describe('What it is for.'),
  timeout: duration.optional().describe('How long one attempt may take. After that it is the fault `Timeout`.'),
  retry: z
    .strictObject({
      attempts: z.int().min(1).max(1000).default(3).describe('How many times it is tried, the first included.'),
      delay: duration.default(1).describe('The pause before the second attempt.'),
      backoff: z.number().min(1).default(1).describe('What each further pause is multiplied by.'),
      on: faults.optional().describe('The faults to retry, as codes or globs. Default: transient errors.'),
    })
    .optional()
    .describe('Tries the step again after a fault.'),
  catch: z
    .array(
      z.strictObject({
        fault: faults.default(['*']).describe('The faults to catch, as codes or globs. Default: all.'),
        into: into.optional().describe('The field that takes the fault.'),
        steps: steps.default([]).describe('What to do. The run then continues after the step.'),
      }),
    )
    .default([])
    .describe('Handles faults. The first entry that matches is taken.'),
});

export type CommonKeys = z.output<typeof commonKeys>;

/** A parsed step. */
export interface Step<Keys = unknown> extends Origin {
  /** Its path in the definition. */
  readonly id: string;
  readonly kind: StepKind<Keys>;
  readonly keys: Keys;
  readonly common: CommonKeys;
  /** The steps inside it, in the order of `kind.blocks`. */
  readonly blocks: readonly (readonly Step[])[];
  /** The steps of each entry of its `catch`. */
  readonly handlers: readonly (readonly Step[])[];
}

export type KeyPath = readonly (string | number)[];

export interface StepKind<Keys = unknown> {
  /** All its own keys, the one that names the kind among them. */
  readonly schema: z.ZodType<Keys> & Pick<z.ZodObject, 'shape'>;
  /** What its state is called unless the user names it. */
  label(keys: Keys): string;
  /** Where the lists of steps inside it are. */
  blocks?(keys: Keys): readonly KeyPath[];
  /** The fields that it assigns, besides its `into`. */
  assigns?(keys: Keys): readonly string[];
  /** No `jump` leads into or out of its blocks. */
  readonly boundary?: true;
  /** Whether its blocks are isolated: they cannot assign outer fields, and their declarations are local. */
  isolates?(keys: Keys): boolean;
  /** The name of the step at which the run continues. */
  jumpsTo?(keys: Keys): string;
  /** It ends the run with success. */
  readonly endsRun?: true;
  /** It raises a fault on purpose, so a `retry` around it does the finished steps again. */
  readonly givesUp?: true;
  /** It is one state, which takes `timeout` and `retry` itself. For other kinds they are built around the step. */
  readonly isSingleState?: true;
  /** Checks the step and adds it to the flow. After an error it still declares enough to avoid follow-up errors. */
  lower(step: Step<Keys>, context: Context): void;
}

export function defineStep<Keys>(kind: StepKind<Keys>): StepKind<Keys> {
  return kind;
}

/** The steps, with all the steps inside those that `enter` lets it into. Handlers are always entered. */
export function* walk(list: readonly Step[], enter: (step: Step) => boolean = () => true): Generator<Step> {
  for (const step of list) {
    yield step;
    for (const block of [...(enter(step) ? step.blocks : []), ...step.handlers]) yield* walk(block, enter);
  }
}
