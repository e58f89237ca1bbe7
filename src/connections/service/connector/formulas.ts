import type { Site } from '#loader/site.ts';
import { mapValues } from '#model/collections.ts';
import { ANY, type Field, type Fields, listOf, memberType, objectOf } from '#model/fields.ts';
import type { Portable } from '#model/formula.ts';
import type { Json } from '#model/json.ts';
import type { RequestTemplate, ServiceFormula } from '#model/service.ts';
import { compilePortable } from '#xquery/check/portable.ts';
import type { FormulaScope } from '#xquery/check/scope.ts';
import { isNumeric } from '#xquery/check/types.ts';
import type { ConnectionCatalog } from '../../catalog.ts';

/** Compiles an action's values, which can read `fields`. */
export class ActionFormulas {
  private readonly scope: FormulaScope;

  constructor(
    private readonly catalog: ConnectionCatalog,
    private readonly fields: Fields,
  ) {
    this.scope = { ...catalog.formulas, fields: new Map(Object.entries(fields)) };
  }

  with(more: Fields): ActionFormulas {
    return new ActionFormulas(this.catalog, { ...this.fields, ...more });
  }

  value(written: Json, site: Site, as?: Field): ServiceFormula {
    return compilePortable(written, site, this.scope, { as });
  }

  /** A value that is sent as JSON. A list's type keeps every number of its items, though they differ in shape. */
  json(written: Json, site: Site): ServiceFormula {
    return this.typed(this.value(written, site).value);
  }

  /** Text split at its fields, so that each can be escaped. Undefined after a problem. */
  template(written: string, site: Site): RequestTemplate | undefined {
    const { value } = this.value(written, site, { type: 'text' });
    if (value.kind === 'text') return value.parts.map((part) => (typeof part === 'string' ? part : this.typed(part)));
    return value.kind === 'literal' && typeof value.value === 'string' ? [value.value] : undefined;
  }

  private typed(value: Portable): ServiceFormula {
    return { value, type: this.typeOf(value) };
  }

  private typeOf(value: Portable): Field {
    switch (value.kind) {
      case 'path':
        return value.members.reduce((owner, name) => memberType(owner, name) ?? ANY, this.fields[value.field] ?? ANY);
      case 'map':
        return objectOf(mapValues(value.members, (each) => this.typeOf(each)));
      case 'list':
        return listOf(value.items.map((each) => this.typeOf(each)).reduce(keepingNumbers, ANY));
      case 'formula':
        return value.as;
      case 'convert':
        return value.to;
      default:
        return ANY;
    }
  }
}

function keepingNumbers(a: Field, b: Field): Field {
  if (a.of && b.of) return listOf(keepingNumbers(a.of, b.of));
  if (!a.fields || !b.fields) return isNumeric(a) || b.type === 'any' ? a : b;
  const names = Object.keys({ ...a.fields, ...b.fields });
  return objectOf(
    Object.fromEntries(names.map((name) => [name, keepingNumbers(a.fields?.[name] ?? ANY, b.fields?.[name] ?? ANY)])),
  );
}
