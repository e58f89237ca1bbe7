import { z } from 'zod';
import { resolveSynonyms } from '#loader/synonyms.ts';
import { BIGINT } from '#model/column-types.ts';
import type { SortKey, StepTraits } from '#model/mapping-steps.ts';
import { anyColumnNames, columnName, oneOrMore, sortKey } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const rankSchema = z.strictObject({
  order: oneOrMore(sortKey).describe('What the rows are ranked by: `amount desc` puts the greatest first.'),
  by: anyColumnNames.default([]).describe('The fields whose values make a group that is ranked on its own.'),
  top: z.int().min(1).optional().describe('How many rows of each group are kept. Default: all.'),
  as: columnName.default('RANKINDEX').describe('The field that gets the rank. Rows that tie share one.'),
});

export interface RankPlan extends StepTraits {
  readonly by: readonly string[];
  readonly order: readonly SortKey[];
  readonly top?: number | undefined;
  readonly as: string;
}

/** `rank`: numbers the rows of each group by an order, and keeps the first few. */
export const rank = defineMappingStep({
  schema: z.strictObject({
    rank: z
      .preprocess((written) => resolveSynonyms(written, { groupBy: 'by', orderBy: 'order', sort: 'order' }), rankSchema)
      .describe('Ranks the rows, and keeps the top ones.'),
  }),
  compile({ rank }, { site, shape, mapping }): CompiledStep<RankPlan> | undefined {
    mapping.dependsOnOtherRows(site, 'it ranks rows');
    const grouped = mapping.hasFields(rank.by, site.at('rank', 'by'), shape);
    const ordered = mapping.hasFields(
      rank.order.map(({ field }) => field),
      site.at('rank', 'order'),
      shape,
    );
    if (!grouped || !ordered) return undefined;
    return {
      plan: { ...rank, lineage: [], remainder: rank.top === undefined ? undefined : 'condition' },
      shape: shape.with({ name: rank.as, type: BIGINT }),
    };
  },
});
