import type { FactsOf, ProblemCode } from '#loader/problems/catalogue.ts';
import type { Span } from '#loader/source-file.ts';
import { ANY, type Field } from '#model/fields.ts';
import { splitName } from '../syntax/syntax.ts';
import type { FormulaSource } from './formula-source.ts';
import type { FormulaScope } from './scope.ts';
import { itemOf } from './types.ts';

const NAME_CHARACTER = /[\p{L}\p{N}_.-]/u;

/** Reports a formula's unknown names at their positions. Checking continues as if each had the type `any`. */
export class FormulaProblems {
  found = false;
  private readonly reported = new Set<string>();
  private cursor = 0;

  constructor(private readonly source: FormulaSource) {}

  /** Finds the next whole-word occurrence of `name`. The parser does not record positions. */
  locate(name: string): Span {
    const start = this.find(name, this.cursor) ?? this.find(name, 0);
    if (start === undefined) return { start: 0, end: this.source.text.length };
    this.cursor = start + name.length;
    return { start, end: this.cursor };
  }

  report<Code extends ProblemCode>(code: Code, facts: FactsOf<Code>, span: Span): Field {
    this.found = true;
    this.warn(code, facts, span);
    return ANY;
  }

  /** Reports a problem that does not stop the formula from running. */
  warn<Code extends ProblemCode>(code: Code, facts: FactsOf<Code>, { start, end }: Span): void {
    const { site, offset } = this.source;
    const key = JSON.stringify([code, facts]);
    if (!this.reported.has(key)) site.report(code, facts, { start: offset + start, end: offset + end });
    this.reported.add(key);
  }

  unknownVariable(written: string, names: readonly string[], span: Span): Field {
    const [family = '', name] = written.split('.');
    const prefix = `${family.toLowerCase()}.`;
    const siblings = names.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
    const advice = minusAdvice(written, (before) => splitName(before, names) !== undefined, '$');
    if (name === undefined || (siblings.length === 0 && !/^(input|output|temp|state)\.$/.test(prefix))) {
      const elsewhere = endingIn(written, names);
      const known = names.map((each) => `$${each}`);
      const whole =
        siblings[0] && `By itself it is no value. Name one of its fields, such as $${prefix}${siblings[0]}.`;
      const facts = { what: 'field', name: `$${written}`, known };
      return this.report('unknown-field', { ...facts, advice: advice ?? whole ?? meant(elsewhere) }, span);
    }
    const elsewhere = endingIn(name, names);
    const facts = { what: `${family.toLowerCase()} field`, name, known: siblings };
    return this.report('unknown-field', { ...facts, advice: advice ?? meant(elsewhere) }, span);
  }

  unknownMember(name: string, owner: Field, span: Span): Field {
    let item = owner;
    while (item.type === 'list') item = itemOf(item);
    const known = Object.keys(item.fields ?? {});
    const scalar = item.fields ? undefined : `The value before it is of type ${item.type}, which has no fields.`;
    const advice = minusAdvice(name, (before) => splitName(before, known) !== undefined, '') ?? scalar;
    return this.report('unknown-field', { what: 'field', name, known, advice }, span);
  }

  /** A name or a path with nothing before it, which XQuery would look for in a document. */
  bareName(name: string, { fields }: FormulaScope): Field {
    const names = [...fields.keys()];
    const field = splitName(name, names) ? name : endingIn(name, names);
    return this.report('formula-syntax', { detail: bareAdvice(name, field) }, this.locate(name));
  }

  /** Text is always sorted by code point. */
  collation(word: string): void {
    this.report(
      'formula-unsupported',
      { what: 'collations. To ignore letter case, sort by lower-case(…)' },
      this.locate(word),
    );
  }

  private find(name: string, from: number): number | undefined {
    const { text } = this.source;
    for (let at = text.indexOf(name, from); name && at >= 0; at = text.indexOf(name, at + 1)) {
      const before = name.startsWith('$') ? '' : text.charAt(at - 1).replace('$', '_');
      if (!NAME_CHARACTER.test(before + text.charAt(at + name.length))) return at;
    }
    return undefined;
  }
}

const endingIn = (name: string, fields: readonly string[]): string | undefined =>
  fields.find((field) => field.toLowerCase().endsWith(`.${name.toLowerCase()}`));

const meant = (field: string | undefined): string | undefined => field && `Did you mean $${field}?`;

function bareAdvice(name: string, field: string | undefined): string {
  if (/^(true|false)$/i.test(name)) return `Write ${name.toLowerCase()}(), with the brackets.`;
  if (/^null$/i.test(name)) return 'Write () for no value, and empty(…) to test for it.';
  if (/^[./]/.test(name)) return 'A path begins with a field, such as $temp.order/id.';
  return field
    ? `A field begins with "$". ${meant(field)}`
    : `Text needs quotes, and a field begins with "$": '${name}'.`;
}

/** XQuery allows a hyphen in names, so `$temp.b-1` is one name. */
function minusAdvice(name: string, isKnown: (before: string) => boolean, mark: string): string | undefined {
  const minus = [...name.matchAll(/-/g)].findLast(({ index }) => isKnown(name.slice(0, index)))?.index;
  if (minus === undefined) return undefined;
  const spaced = `${mark}${name.slice(0, minus)} - ${name.slice(minus + 1) || '…'}`;
  return `A minus without spaces is part of the name. To subtract, write ${spaced}`;
}
