import type { Site } from '#loader/site.ts';
import { ANY, type Field, initialValue } from '#model/fields.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { exactNumber } from '#model/parse-json.ts';
import { splitName } from '../syntax/syntax.ts';
import { type CheckedFormula, checkFormula } from './check.ts';
import { formulaIn, templateParts } from './formula-source.ts';
import type { FormulaScope } from './scope.ts';
import { checkConvertible, fitConstant, type ValueTarget } from './target.ts';
import { itemOf, typeOfValue } from './types.ts';

/** Matches other tools' placeholder syntax: `${`, `{{`, `{` or a bare `$`. `{$$name}` is a deliberate escape. */
const OTHER_PLACEHOLDER = /(?:\$\{|\{\{ ?\$?|\{|(?<![{$])\$)(\w+(?:\.\w+)+)(?: ?\}\}?)?/g;

/** How the parts of a written value become something that computes it. */
export interface ValueBuilder<Value> {
  literal(value: Json, type: Field): Value;
  formula(formula: CheckedFormula, target: ValueTarget): Value;
  text(parts: readonly (string | CheckedFormula)[], target: ValueTarget): Value;
  map(members: Readonly<Record<string, Value>>): Value;
  list(items: readonly Value[]): Value;
  convert(value: Value, target: ValueTarget): Value;
}

/** Parses literals, templates, formulas, and maps and lists of them. An invalid part becomes null. */
export class ValueReader<Value> {
  constructor(
    private readonly scope: FormulaScope,
    private readonly builder: ValueBuilder<Value>,
  ) {}

  read(written: Json, target: ValueTarget): Value {
    return this.attempt(written, target) ?? this.builder.literal(null, ANY);
  }

  private attempt(written: Json, target: ValueTarget): Value | undefined {
    if (typeof written === 'string') return this.text(written, target);
    if (Array.isArray(written)) return this.list(written, target);
    return isObject(written) ? this.map(written, target) : this.constant(written, target);
  }

  private constant(value: Json, target: ValueTarget): Value | undefined {
    const fitted = fitConstant(value, target);
    if (fitted === undefined) return undefined;
    return this.builder.literal(fitted, target.as.type === 'any' ? typeOfValue(fitted) : target.as);
  }

  private warnOfUnfilled(text: string, site: Site): void {
    for (const [written, name = ''] of text.matchAll(OTHER_PLACEHOLDER)) {
      if (splitName(name, this.scope.fields.keys())) site.report('unfilled-field', { written, name });
    }
  }

  private text(written: string, target: ValueTarget): Value | undefined {
    const { site, as } = target;
    const formula = formulaIn(written, site);
    const parts = formula ? [formula] : templateParts(written, site);
    if (!parts) return undefined;
    if (parts.every((part) => typeof part === 'string')) {
      const name = /^\$([\p{L}\p{N}_.-]+)/u.exec(written)?.[1];
      if (name && splitName(name, this.scope.fields.keys())) return site.report('missing-equals', { written, name });
      this.warnOfUnfilled(written, site);
      const decimal = as.type === 'any' && /^-?(0|[1-9]\d*)\.\d+$/.test(written) && site.unquoted;
      return this.constant(decimal ? exactNumber(written) : parts.join(''), target);
    }
    for (const part of parts) if (typeof part === 'string') this.warnOfUnfilled(part, site);
    const checked = parts.map((part) => (typeof part === 'string' ? part : checkFormula(part, this.scope)));
    if (!checked.every((part) => part !== undefined)) return undefined;
    const [only] = checked;
    const whole = formula || (checked.length === 1 && as.type !== 'text' && as.type !== 'any');
    if (!whole || typeof only !== 'object') return this.builder.convert(this.builder.text(checked, target), target);
    return checkConvertible(only.type, target) ? this.builder.formula(only, target) : undefined;
  }

  private list(written: readonly Json[], target: ValueTarget): Value {
    const { site, as, label } = target;
    const of = as.type === 'list' ? itemOf(as) : ANY;
    const list = this.builder.list(
      written.map((item, index) => this.read(item, { site: site.at(index), as: of, label })),
    );
    return as.type === 'list' ? list : this.builder.convert(list, target);
  }

  private map(written: JsonObject, target: ValueTarget): Value {
    const { site, as, label } = target;
    const { fields } = itemOf(as);
    const names = Object.keys(fields ?? {});
    const members = new Map<string, Value>();
    const unknown: string[] = [];
    for (const [key, value] of Object.entries(written)) {
      const name = fields ? matchName(key, names) : key;
      if (name === undefined) unknown.push(key);
      else if (members.has(name)) site.at(key).reportKey('duplicate-name', { what: 'key', name, other: String(site) });
      else
        members.set(
          name,
          this.read(value, { site: site.at(key), as: fields?.[name] ?? ANY, label: `${label}.${name}` }),
        );
    }
    const absent = names.filter((name) => !members.has(name));
    for (const key of unknown)
      site.at(key).reportKey('unknown-key', { key, known: absent.length > 0 ? absent : names });
    const declared = Object.entries(fields ?? {}).map(([name, field]) => {
      // A misspelt key is one mistake, and is not also reported as missing.
      const missing = absent.includes(name) && field.required && field.default === undefined && unknown.length === 0;
      if (missing) site.report('missing-key', { key: name });
      return [name, members.get(name) ?? this.builder.literal(initialValue(field), field)] as const;
    });
    const map = this.builder.map(Object.fromEntries(fields ? declared : members));
    if (as.type === 'list' && fields) return this.builder.list([map]);
    return as.type === 'object' ? map : this.builder.convert(map, target);
  }
}
