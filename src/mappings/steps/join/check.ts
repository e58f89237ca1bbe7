import { z } from 'zod';
import { oneOf } from '#loader/synonyms.ts';
import type { JoinCondition, StepLink, StepTraits } from '#model/mapping-steps.ts';
import { conditions } from '../../check/keys.ts';
import { compileConditions, conditionLineage, joinedShape } from '../../check/matching.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const joinSchema = z.strictObject({
  with: z.string().describe('The earlier step whose rows are the other side.'),
  on: conditions.describe('Each field of theirs with the formula of ours that it must equal.'),
  type: oneOf(['inner', 'left', 'right', 'full'], {
    normal: 'inner',
    outer: 'full',
    'left outer': 'left',
    'right outer': 'right',
    'full outer': 'full',
  })
    .default('inner')
    .describe('Whose rows are kept when nothing matches: left is ours.'),
  prefix: z
    .string()
    .optional()
    .describe('What stands before a field of theirs whose name we have too. Default: `with` and _.'),
});

export interface JoinPlan extends StepTraits {
  readonly with: readonly [StepLink];
  readonly on: readonly JoinCondition[];
  readonly type: 'inner' | 'left' | 'right' | 'full';
  readonly prefix: string;
}

/** `join`: pairs our rows with those of another step. */
export const join = defineMappingStep({
  schema: z.strictObject({ join: joinSchema.describe('Pairs the rows with those of an earlier step.') }),
  compile(
    { join: { with: other, on: pairs, type, prefix = `${other.replace(/\W/g, '_')}_` } },
    { site, shape, mapping },
  ): CompiledStep<JoinPlan> | undefined {
    mapping.dependsOnOtherRows(site, 'a join needs all the rows of one side, which a lookup would read in each part');
    const linked = mapping.link(other, site.at('join', 'with'));
    if (!linked) return undefined;
    const { shape: theirs, ...link } = linked;
    const on = compileConditions(pairs, site.at('join', 'on'), mapping, shape, theirs, { reversible: true });
    if (!on) return undefined;
    return {
      plan: { with: [link], on, type, prefix, lineage: conditionLineage(on), remainder: 'added' },
      shape: joinedShape(shape, theirs, on, prefix),
    };
  },
});
