import { z } from 'zod';
import type { StepTraits } from '#model/mapping-steps.ts';
import { columnName } from '../../check/keys.ts';
import { allOf, type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

export interface RenamePlan extends StepTraits {
  /** Maps each new name to the old one. */
  readonly names: Readonly<Record<string, string>>;
}

/** `rename`: gives fields other names, all at once. */
export const rename = defineMappingStep({
  schema: z.strictObject({
    rename: z.record(columnName, columnName).describe('Each new name, with the field that gets it.'),
  }),
  compile({ rename: names }, { site, shape, mapping }): CompiledStep<RenamePlan> | undefined {
    const renamed = allOf(
      Object.entries(names).map(([name, old]) => {
        const field = mapping.field(old, site.at('rename', name), shape);
        return field && { ...field, name };
      }),
    );
    const drops = Object.values(names);
    const lineage = Object.entries(names).map(([name, old]) => ({ name, copies: [old] }));
    return renamed && { plan: { names, lineage, drops }, shape: shape.without(drops).with(...renamed) };
  },
});
