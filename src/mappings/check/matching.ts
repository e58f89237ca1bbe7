import type { Site } from '#loader/site.ts';
import { addedName, type Condition } from '#model/mapping-steps.ts';
import { rightWayRound } from '../steps/join/sides.ts';
import type { Draft } from './draft.ts';
import { theirSide } from './keys.ts';
import type { Shape } from './shape.ts';
import { allOf } from './step-kind.ts';

/** The `on` of a join or a lookup. `turns`: a pair of fields may be written either way round. */
export function compileConditions(
  on: Readonly<Record<string, string>>,
  site: Site,
  mapping: Draft,
  ours: Shape,
  theirs: Shape,
  { turns = false } = {},
): Condition[] | undefined {
  const theyHave = (name: string): boolean => theirs.typeOf(name) !== undefined;
  return allOf(
    Object.entries(on).map(([key, written]) => {
      const given = { ...theirSide(key), ours: written };
      const side =
        turns && !theyHave(given.theirs) ? rightWayRound(given, (name) => ours.typeOf(name), theyHave) : given;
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

/** Our fields, and after them theirs. Where ours are open, a name of theirs may turn out to be taken. */
export function combined(ours: Shape, theirs: Shape, on: readonly Condition[], prefix: string): Shape {
  const added = theirs.fields.flatMap((field) => {
    const name = addedName(field.name, ours.names, on, prefix);
    return name === undefined ? [] : [{ ...field, name }];
  });
  return ours.with(...added).opened(theirs.open);
}
