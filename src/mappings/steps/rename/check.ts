import { z } from 'zod';
import { columnName } from '../../check/keys.ts';
import { allOf, defineMappingStep } from '../../check/step-kind.ts';

/** `rename`: gives fields other names, all at once. */
export const rename = defineMappingStep('rename', {
  schema: z.strictObject({
    rename: z.record(columnName, columnName).describe('Each new name, with the field that gets it.'),
  }),
  compile({ rename: names }, { site, shape, mapping }) {
    const renamed = allOf(
      Object.entries(names).map(([name, old]) => {
        const field = mapping.field(old, site.at('rename', name), shape);
        return field && { ...field, name };
      }),
    );
    return renamed && { keys: { names }, shape: shape.without(Object.values(names)).with(...renamed) };
  },
});
