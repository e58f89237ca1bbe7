import { isDeepStrictEqual } from 'node:util';
import { type Attr, Document, Element, Node, Text } from 'slimdom';
import { exactNumber } from '#model/parse-json.ts';
import { decimalOf, jsonOf, orderOfClose } from '../../values.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure, type Item, Temporal } from '../items.ts';
import { magnitudeOf } from './temporals.ts';

/** Text is equal to the number, boolean or date that it parses as. Other values of different types are not equal. */
function isEqual(a: Item, b: Item, evaluation: Evaluation): boolean {
  if (a instanceof Temporal || b instanceof Temporal) return order(a, b, evaluation) === 0;
  if (typeof a === 'object' && typeof b === 'object')
    return isDeepStrictEqual(evaluation.json([a]), evaluation.json([b]));
  if (typeof a === typeof b) return a === b;
  const [text, other] = typeof a === 'string' ? [a, b] : [b, a];
  if (typeof text !== 'string') return false;
  return typeof other === 'number' ? decimalOf(text) === other : typeof other === 'boolean' && text === String(other);
}

const isLongNumber = (text: string): boolean =>
  /^-?\d+(\.\d+)?(e[+-]?\d\d?)?$/i.test(text) && typeof exactNumber(text) === 'string';

/**
 * Negative if `a` comes first, and NaN if either is blank text where a number or a date is needed. `test` is the check
 * that the caller applies to the result. Without it, texts such as 1 and 1.0 may be in any order.
 */
export function order(a: Item, b: Item, evaluation: Evaluation, test?: (difference: number) => boolean): number {
  const temporal = [a, b].find((item) => item instanceof Temporal);
  if (temporal) return magnitudeOf(a, temporal, evaluation) - magnitudeOf(b, temporal, evaluation);
  if (typeof a === 'string' && typeof b === 'string') {
    if (isLongNumber(a) && isLongNumber(b)) return orderOfNumbers(a, b);
    const asText = Number(a > b) - Number(a < b);
    evaluation.textOrder?.refuseIf(a, b, (other) => (test ? test(other) !== test(asText) : other * asText < 0));
    return asText;
  }
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  return orderOfNumbers(evaluation.decimal([a]) ?? NaN, evaluation.decimal([b]) ?? NaN);
}

function orderOfNumbers(a: number | string, b: number | string): number {
  const difference = Number(a) - Number(b);
  return difference === 0 && [a, b].some((each) => typeof each === 'string')
    ? orderOfClose(String(a), String(b))
    : difference;
}

type Test = (a: Item, b: Item, evaluation: Evaluation) => boolean;

const ordering =
  (test: (difference: number) => boolean): Test =>
  (a, b, evaluation) =>
    test(order(a, b, evaluation, test));

const TESTS: readonly (readonly [general: string, single: string, Test])[] = [
  ['=', 'eq', isEqual],
  ['!=', 'ne', (...pair) => !isEqual(...pair)],
  ['<', 'lt', ordering((difference) => difference < 0)],
  ['<=', 'le', ordering((difference) => difference <= 0)],
  ['>', 'gt', ordering((difference) => difference > 0)],
  ['>=', 'ge', ordering((difference) => difference >= 0)],
];

/** Every pair is compared, as in a state machine, so that a bad value is a fault wherever it is in a list. */
function holds(test: Test, left: readonly Item[], right: readonly Item[], evaluation: Evaluation): boolean {
  let found = false;
  for (const a of left) for (const b of right) found = test(a, b, evaluation) || found;
  return found;
}

const OPERATORS = TESTS.flatMap(([general, single, test]): Library[] => [
  {
    [general](left: Item[], right: Item[]) {
      return holds(test, left, right, this);
    },
    [single](left: Item[], right: Item[]) {
      return left.length === 0 || right.length === 0 ? null : holds(test, left, right, this);
    },
  },
]);

/** XML and CSV have only text, so texts that all parse as numbers count as numbers. */
function extreme(values: readonly Item[], sign: number, evaluation: Evaluation): Item[] {
  const set = values.filter((value) => value !== '');
  const numbers = set.map((value) => (typeof value === 'string' ? decimalOf(value) : value));
  const candidates = numbers.every((number) => number !== null) ? numbers : set;
  if (candidates.length === 0) return [];
  return [candidates.reduce((best, each) => (order(each, best, evaluation) * sign > 0 ? each : best))];
}

/** Normalises XML for comparison: ignores prefixes, comments and the order of attributes. */
function comparable(item: Item, evaluation: Evaluation): unknown {
  if (!(item instanceof Node) || evaluation.boxes.of(item)) return evaluation.json([item]);
  if (item instanceof Document && item.documentElement) return comparable(item.documentElement, evaluation);
  if (!(item instanceof Element)) return item.textContent;
  const content = item.childNodes.filter((child) => child instanceof Element || child instanceof Text);
  const nameOf = ({ namespaceURI, localName }: Element | Attr): string => `{${namespaceURI}}${localName}`;
  const attributes = item.attributes.filter(({ name }) => !/^xmlns(:|$)/.test(name));
  return [
    nameOf(item),
    new Map(attributes.map((attribute) => [nameOf(attribute), attribute.value])),
    content.map((child) => comparable(child, evaluation)),
  ];
}

export const COMPARISONS: Library = {
  ...Object.assign({}, ...OPERATORS),
  min(values: Item[]) {
    return extreme(values, -1, this);
  },
  max(values: Item[]) {
    return extreme(values, 1, this);
  },
  'index-of'(values: Item[], [wanted]: Item[]) {
    if (wanted === undefined) throw failure('XPTY0004', 'index-of needs a value to look for.');
    return values.flatMap((value, index) => (isEqual(value, wanted, this) ? index + 1 : []));
  },
  'distinct-values'(values: Item[]) {
    return [...new Map(values.map((value) => [jsonOf(this.json([value])), value])).values()];
  },
  'deep-equal'(left: Item[], right: Item[]) {
    const [a, b] = [left, right].map((items) => items.map((item) => comparable(item, this)));
    return isDeepStrictEqual(a, b);
  },
};
