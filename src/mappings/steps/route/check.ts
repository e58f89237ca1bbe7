import { z } from 'zod';
import { BOOLEAN } from '#model/column-types.ts';
import { DEFAULT_GROUP } from '#model/mapping-steps.ts';
import { formula } from '../../check/keys.ts';
import { allOf, defineMappingStep } from '../../check/step-kind.ts';

const groupName = z
  .string()
  .refine(
    (name) => name.toLowerCase() !== DEFAULT_GROUP,
    `"${DEFAULT_GROUP}" is the group of the rows that no other takes.`,
  );

/** `route`: gives each row to every group whose condition is true, or else to the default group. */
export const route = defineMappingStep('route', {
  schema: z.strictObject({
    route: z.record(groupName, formula).describe('Groups with their conditions. Take one with `from: Router.Group`.'),
  }),
  compile({ route }, { site, shape, mapping }) {
    const groups = allOf(
      Object.entries(route).map(([group, condition]) => {
        const checked = mapping.formula(condition, site.at('route', group), shape, { as: BOOLEAN });
        return checked && ([group, checked.formula] as const);
      }),
    );
    return groups && { keys: { groups: Object.fromEntries(groups) }, shape };
  },
});
