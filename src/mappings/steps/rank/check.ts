import { z } from 'zod';
import { resolveSynonyms } from '#loader/synonyms.ts';
import { BIGINT } from '#model/column-types.ts';
import { anyColumnNames, columnName, oneOrMore, sortKey } from '../../check/keys.ts';
import { defineMappingStep } from '../../check/step-kind.ts';

const rankSchema = z.strictObject({
  order: oneOrMore(sortKey).describe('What the rows are ranked by: `amount desc` puts the greatest first.'),
  by: anyColumnNames.default([]).describe('The fields whose values make a group that is ranked on its own.'),
  top: z.int().min(1).optional().describe('How many rows of each group are kept. Default: all.'),
  as: columnName.default('RANKINDEX').describe('The field that gets the rank. Rows that tie share one.'),
});

/** `rank`: numbers the rows of each group by an order, and keeps the first few. */
export const rank = defineMappingStep('rank', {
  schema: z.strictObject({
    rank: z
      .preprocess((written) => resolveSynonyms(written, { groupBy: 'by', orderBy: 'order', sort: 'order' }), rankSchema)
      .describe('Ranks the rows, and keeps the top ones.'),
  }),
  compile({ rank }, { site, shape, mapping }) {
    mapping.dependsOnOtherRows(site, 'it ranks rows');
    const grouped = mapping.hasFields(rank.by, site.at('rank', 'by'), shape);
    const ordered = mapping.hasFields(
      rank.order.map(({ field }) => field),
      site.at('rank', 'order'),
      shape,
    );
    return grouped && ordered ? { keys: rank, shape: shape.with({ name: rank.as, type: BIGINT }) } : undefined;
  },
});
