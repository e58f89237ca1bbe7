import { z } from 'zod';
import { columnType } from '#formats/schema.ts';
import type { Site } from '#loader/site.ts';
import { TEXT, UNKNOWN } from '#model/column-types.ts';
import type { UnconnectedLookup, UnconnectedProcedure } from '#model/plan.ts';
import type { MappingDraft } from './draft.ts';
import { columnName, columnNames, repeatable, theirSide } from './keys.ts';
import { matchingKeys, onMultiple } from './matching.ts';
import { compileSource } from './source.ts';
import { sourceSchema } from './source-schema.ts';

export const unconnectedLookup = sourceSchema.extend({
  on: columnNames.describe("The fields that the call's arguments are compared with, in order."),
  return: columnName.describe('The field that the call gives.'),
  ...matchingKeys,
  onMultiple: onMultiple.refine((policy) => policy !== 'all', 'A call gives one value: choose fail, first or last.'),
});

export const unconnectedProcedure = z.strictObject({
  connection: z.string().describe('The database.'),
  name: z.string().min(1).describe('The stored procedure or function.'),
  args: z.array(z.string()).default([]).describe("The names of the call's arguments, in order."),
  returns: columnType.optional().describe('The type of its Return_Value. Default: text.'),
  repeatable,
});

/** Makes `:LKP.name(…)` known to the mapping's formulas. */
export function compileLookup(
  name: string,
  written: z.output<typeof unconnectedLookup>,
  site: Site,
  mapping: MappingDraft,
): UnconnectedLookup | undefined {
  const { on: keys, return: returns, onMultiple = 'fail', matchNulls, expectMisses, ...rest } = written;
  const on = keys.map(theirSide);
  const theirs = compileSource(rest, site, mapping);
  const returned = theirs && mapping.field(returns, site.at('return'), theirs.shape);
  mapping.lookups[name] = { arity: on.length, type: returned?.type ?? UNKNOWN };
  const isValid =
    returned &&
    mapping.hasFields(
      on.map((side) => side.theirs),
      site.at('on'),
      theirs.shape,
    );
  return isValid ? { source: theirs.source, on, returns, onMultiple, matchNulls, expectMisses } : undefined;
}

/** Makes `:SP.name(…)` known to the mapping's formulas. */
export function compileProcedure(
  name: string,
  written: z.output<typeof unconnectedProcedure>,
  site: Site,
  mapping: MappingDraft,
): UnconnectedProcedure | undefined {
  const { connection, name: procedure, args, returns = TEXT, repeatable } = written;
  mapping.procedures[name] = { arity: args.length, type: returns };
  return (
    mapping.connection(connection, site.at('connection'), 'database', true) && {
      connection,
      procedure,
      args,
      returns,
      repeatable,
    }
  );
}
