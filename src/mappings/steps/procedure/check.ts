import { z } from 'zod';
import { value } from '#loader/schemas.ts';
import { UNKNOWN } from '#model/column-types.ts';
import { defineMappingStep } from '../../check/step-kind.ts';
import { compileArguments } from '../../check/values.ts';

export const repeatable = z
  .boolean()
  .optional()
  .describe('Calling it twice does no harm, so its calls are not recorded, and a task that begins again repeats them.');

const procedureSchema = z.strictObject({
  connection: z.string().describe('The database.'),
  name: z.string().min(1).describe('The stored procedure or function.'),
  args: z.record(z.string(), value).default({}).describe('Its arguments, by name.'),
  repeatable,
});

/** `procedure`: calls a stored procedure for each row. Only the database knows its OUT arguments. */
export const procedure = defineMappingStep('procedure', {
  schema: z.strictObject({
    procedure: procedureSchema.describe('Calls a procedure for each row, and adds Return_Value and the OUT arguments.'),
  }),
  compile({ procedure: { connection, name, args: written, repeatable } }, { site, shape, mapping }) {
    const reached = mapping.connection(connection, site.at('procedure', 'connection'), 'database', true);
    const args = compileArguments(written, site.at('procedure', 'args'), mapping, shape);
    return (
      reached &&
      args && {
        keys: { connection, procedure: name, args, repeatable },
        shape: shape.with({ name: 'Return_Value', type: UNKNOWN }).opened(),
      }
    );
  },
});
