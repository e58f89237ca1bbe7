import { FaultError } from '#model/fault.ts';
import { decimalOf } from '../../values.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure, type Item, MAX_ITEMS } from '../items.ts';
import { childrenOf, descendantsOf, memberOf } from '../paths.ts';
import { held } from './arithmetic.ts';
import { COMPARISONS } from './comparisons.ts';

/** A number is a position, also one that came as text. Anything else is a condition. */
function positionIn(test: readonly Item[]): number | undefined {
  const [only] = test.length === 1 ? test : [];
  const position = typeof only === 'string' ? decimalOf(only) : only;
  return typeof position === 'number' || typeof position === 'string' ? Number(position) : undefined;
}

function itemsAt(this: Evaluation, wholes: readonly Item[], test: readonly Item[]): readonly Item[] {
  const items = (wholes.length === 1 && this.boxes.of(wholes[0])?.items) || this.boxes.spread(wholes);
  const position = positionIn(test);
  if (position === undefined) return this.truth(test) ? items : [];
  const item = items[position - 1];
  return item === undefined ? [] : [item];
}

/** A name with `#` is one that only the rewriter calls. */
export const SEQUENCES: Library = {
  '#open'(items: Item[]) {
    return this.boxes.open(items);
  },
  '#spread'(items: Item[]) {
    return this.boxes.spread(items);
  },
  '#member'(items: Item[], [name]: [string]) {
    return memberOf(items, name, this.boxes);
  },
  '#descendants'(items: Item[], [name]: [string]) {
    return descendantsOf(items, name, this.boxes);
  },
  '#mark'() {
    return this.boxes.mark;
  },
  '#text'(items: Item[]) {
    return this.text(items);
  },
  '#number'(items: Item[]) {
    return this.number(items);
  },
  '#truth'(items: Item[]) {
    return this.truth(items);
  },
  '#values'(items: Item[]) {
    return this.values(items);
  },
  '#predicate'(test: Item[]) {
    return positionIn(test) ?? this.truth(test);
  },
  '#element-at': itemsAt,
  '#value-at'(wholes: Item[], test: Item[]) {
    return itemsAt.call(this, wholes, test).map((item) => this.boxes.typed(item));
  },
  '#where'(wholes: Item[], [name]: [string], [operator]: [string], wanted: Item[]) {
    const compare = COMPARISONS[operator] as (this: Evaluation, left: Item[], right: Item[]) => boolean | null;
    const values = this.values(wanted);
    return this.boxes
      .spread(wholes)
      .filter((item) => compare.call(this, this.values(childrenOf([item], name, this.boxes)), values));
  },
  /** XML that has become an object has its attributes among its keys. */
  '#attribute'(items: Item[], [name]: [string]) {
    return this.boxes.of(items[0]) ? childrenOf(items, `@${name}`, this.boxes) : [];
  },

  boolean: (truth: boolean) => truth,
  not: (truth: boolean) => !truth,
  data: (values: Item[]) => values,
  'util:isNull': (values: Item[]) => values.length === 0,
  to(first: number, last: number) {
    if (!Number.isInteger(first) || !Number.isInteger(last)) throw failure('XPTY0004', '"to" takes whole numbers.');
    if (held(last) - held(first) < MAX_ITEMS)
      return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
    throw new FaultError('Data.TooLarge', `${first} to ${last} is more than ${MAX_ITEMS.toLocaleString('en')} items.`);
  },
  error(code: Item[] = [], description?: string) {
    const name = this.text(code);
    throw failure(name.replace(/.*:/, '') || 'FOER0000', description ?? (name || 'The formula called error().'));
  },
};
