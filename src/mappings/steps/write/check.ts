import { z } from 'zod';
import { defineMappingStep } from '../../check/step-kind.ts';
import { compileTarget } from '../../check/target.ts';
import { targetSchema } from '../../check/target-schema.ts';

/** `write`: sends the rows to a file or table, and passes them on as they came. */
export const write = defineMappingStep('write', {
  schema: z.strictObject({ write: targetSchema.describe('Writes the rows to a file or a table.') }),
  compile({ write }, { site, shape, mapping }) {
    const target = compileTarget(write, site.at('write'), mapping, shape);
    return target && { keys: { target }, shape };
  },
});
