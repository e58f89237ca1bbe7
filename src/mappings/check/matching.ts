import { z } from 'zod';
import { fieldsOf } from '#expressions/lower.ts';
import type { Site } from '#loader/site.ts';
import { oneOf } from '#loader/synonyms.ts';
import type { FieldLineage, JoinCondition } from '#model/mapping-steps.ts';
import { ON_MULTIPLE } from '#model/mapping-steps.ts';
import { addedName, orientCondition } from '../steps/conditions.ts';
import type { MappingDraft } from './draft.ts';
import { fieldFormula, theirSide } from './keys.ts';
import type { RowShape } from './shape.ts';
import { allOf } from './step-kind.ts';

export const onMultiple = oneOf(ON_MULTIPLE, { error: 'fail', fault: 'fail', any: 'first' })
  .optional()
  .describe('What happens when several rows match. Default: fail.');

export const matchingKeys = {
  matchNulls: z.boolean().optional().describe('Let NULL match NULL, as in an Informatica lookup.'),
  expectMisses: z.boolean().optional().describe('Finding nothing for any row is no cause for a warning.'),
};

/** The `on` of a join or a lookup. `reversible`: a pair of fields may be written in either order. */
export function compileConditions(
  on: Readonly<Record<string, string>>,
  site: Site,
  mapping: MappingDraft,
  ours: RowShape,
  theirs: RowShape,
  { reversible = false } = {},
): JoinCondition[] | undefined {
  const theyHave = (name: string): boolean => theirs.typeOf(name) !== undefined;
  return allOf(
    Object.entries(on).map(([key, written]) => {
      const given = { ...theirSide(key), ours: written };
      const side =
        reversible && !theyHave(given.theirs) ? orientCondition(given, (name) => ours.typeOf(name), theyHave) : given;
      if (!theyHave(side.theirs)) {
        return site
          .at(key)
          .reportKey('unknown-name', { what: 'field on the other side', name: side.theirs, known: theirs.names });
      }
      const checked = mapping.formula(side.ours, site.at(key), ours);
      return checked && { ...side, ours: checked.formula };
    }),
  );
}

/** Our fields, followed by theirs. If our shape is open, one of their names may clash at run time. */
export function joinedShape(ours: RowShape, theirs: RowShape, on: readonly JoinCondition[], prefix: string): RowShape {
  const added = theirs.fields.flatMap((field) => {
    const name = addedName(field.name, ours.names, on, prefix);
    return name === undefined ? [] : [{ ...field, name }];
  });
  return ours.with(...added).opened(theirs.open);
}

/** The two sides of a condition hold the same value. */
export function conditionLineage(on: readonly JoinCondition[]): FieldLineage[] {
  return on.flatMap(({ theirs, ours }) => [
    { name: theirs, dependsOn: [ours] },
    ...fieldsOf(ours).map((name) => ({ name, dependsOn: [fieldFormula(theirs)] })),
  ]);
}
