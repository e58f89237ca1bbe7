import { z } from 'zod';
import { compileRead, readSchema } from '../../check/incremental.ts';
import { defineMappingStep } from '../../check/step-kind.ts';

/** `read`: starts a flow of rows. */
export const read = defineMappingStep({
  schema: z.strictObject({ read: readSchema.describe('Reads the rows of files, a table, a query or an action.') }),
  takesRows: () => false,
  compile: ({ read }, { site, mapping }) => compileRead(read, site.at('read'), mapping),
});
