import type { Field } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { expand, membersEach } from '../api/shape.ts';
import type { ImportContext } from '../asset.ts';
import type { Direction, Schemas } from './schema.ts';

/** The type that holds a value of any of these schemas. */
export type TypeOf = (schemas: readonly (Json | undefined)[], direction: Direction) => Field;

export function typesWithin(actions: number, schemas: Schemas, context: ImportContext): TypeOf {
  const bounds = { members: membersEach(actions), repeats: 1 };
  return (given, direction) => {
    const choices = [...new Set(given)].map((each) => each ?? {});
    const shape = choices.length === 1 ? schemas.shapeOf(choices, direction) : schemas.shapeOf([], direction, choices);
    const { field, isCut } = expand(shape, bounds);
    if (isCut)
      context.remark('service-type', 'Where a type holds itself, or is very large, its inner objects are left open.');
    return field;
  };
}
