import type { Site } from '#loader/site.ts';
import { ANY, type Field, listOf, objectOf, TEXT } from '#model/fields.ts';
import type { Portable } from '#model/formula.ts';
import type { Json } from '#model/json.ts';
import { type Reference, type Syntax, splitName } from '../syntax/syntax.ts';
import type { CheckedFormula } from './check.ts';
import { queryOf } from './query.ts';
import type { FormulaScope } from './scope.ts';
import { checkConvertible, targetOf, type ValueOptions, type ValueTarget } from './target.ts';
import { either, fits } from './types.ts';
import { type ValueBuilder, ValueReader } from './value-reader.ts';

export interface TypedPortable {
  readonly value: Portable;
  readonly type: Field;
}

/** Compiles a value to plain data for `evaluatePortable`. An invalid part is reported and becomes null. */
export function compilePortable(
  written: Json,
  site: Site,
  scope: FormulaScope,
  options: ValueOptions = {},
): TypedPortable {
  return new ValueReader(scope, BUILDER).read(written, targetOf(site, options));
}

const BUILDER: ValueBuilder<TypedPortable> = {
  literal: (value, type) => ({ value: { kind: 'literal', value }, type }),
  formula,
  text(parts, target) {
    const filled = parts.map((part) => (typeof part === 'string' ? part : formula(part, { ...target, as: ANY }).value));
    return { value: { kind: 'text', parts: filled }, type: TEXT };
  },
  map(members) {
    const entries = Object.entries(members);
    return {
      value: { kind: 'map', members: Object.fromEntries(entries.map(([key, { value }]) => [key, value])) },
      type: objectOf(Object.fromEntries(entries.map(([key, { type }]) => [key, type]))),
    };
  },
  list: (items) => ({
    value: { kind: 'list', items: items.map(({ value }) => value) },
    type: listOf(either(items.map(({ type }) => type))),
  }),
  convert,
};

function formula(checked: CheckedFormula, target: ValueTarget): TypedPortable {
  const { syntax, fields, type } = checked;
  if (syntax.kind === 'literal') return convert({ value: { kind: 'literal', value: syntax.value }, type }, target);
  const path = plainPath(syntax, [...fields.keys()]);
  if (path) return convert({ value: { kind: 'path', field: path.root, members: path.members }, type }, target);
  const query = queryOf(checked, target);
  return { value: { kind: 'formula', ...query }, type: query.as };
}

function plainPath(syntax: Syntax, fields: readonly string[]): Reference | undefined {
  if (syntax.kind === 'variable') return splitName(syntax.name, fields);
  if (syntax.kind !== 'path' || syntax.step.kind !== 'child' || syntax.step.name.startsWith('@')) return undefined;
  const before = plainPath(syntax.of, fields);
  return before && { ...before, members: [...before.members, syntax.step.name] };
}

function convert(typed: TypedPortable, target: ValueTarget): TypedPortable {
  const { as, label } = target;
  if (fits(typed.type, as) || !checkConvertible(typed.type, target)) return typed;
  return { value: { kind: 'convert', value: typed.value, to: as, label }, type: as };
}
