import { z } from 'zod';
import { BOOLEAN } from '#model/column-types.ts';
import type { Formula, StepTraits } from '#model/mapping-steps.ts';
import { DEFAULT_GROUP } from '#model/mapping-steps.ts';
import { formula } from '../../check/keys.ts';
import { allOf, type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const groupName = z
  .string()
  .refine(
    (name) => name.toLowerCase() !== DEFAULT_GROUP,
    `"${DEFAULT_GROUP}" is the group of the rows that no other takes.`,
  );

export interface RoutePlan extends StepTraits {
  /** The last is the default group. */
  readonly groups: readonly string[];
  /** One for each group except the default. */
  readonly conditions: readonly Formula[];
}

/** `route`: gives each row to every group whose condition is true, or else to the default group. */
export const route = defineMappingStep({
  schema: z.strictObject({
    route: z.record(groupName, formula).describe('Groups with their conditions. Take one with `from: Router.Group`.'),
  }),
  defaultName: 'Router',
  canEndFlow: true,
  compile({ route }, { site, shape, mapping }): CompiledStep<RoutePlan> | undefined {
    const conditions = allOf(
      Object.entries(route).map(
        ([group, condition]) => mapping.formula(condition, site.at('route', group), shape, { as: BOOLEAN })?.formula,
      ),
    );
    return (
      conditions && { plan: { groups: [...Object.keys(route), DEFAULT_GROUP], conditions, uses: conditions }, shape }
    );
  },
});
