import type { Evaluation, Library } from '../evaluation.ts';
import { type Item, Temporal } from '../items.ts';
import { order } from './comparisons.ts';
import { magnitudeOf } from './temporals.ts';

/** The values that one item is sorted by. None, if it is unset. */
type Key = readonly Item[];

/** Parses each date once, rather than at each comparison. Among numbers or dates, blank text counts as unset. */
function prepared(keys: readonly Key[], evaluation: Evaluation): Key[] {
  const values = keys.flat();
  if (values.every((value) => typeof value === 'string')) return [...keys];
  const kind = values.find((value) => value instanceof Temporal);
  const isSet = (value: Item): boolean => (typeof value === 'string' ? value.trim() !== '' : !Number.isNaN(value));
  return keys.map((key) => key.filter(isSet).map((value) => (kind ? magnitudeOf(value, kind, evaluation) : value)));
}

function compareKeys(a: Key, b: Key, evaluation: Evaluation): number {
  for (const [index, value] of a.entries()) {
    const other = b[index];
    const difference = other === undefined ? 1 : order(value, other, evaluation);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

/** Compares two items by their indexes. `modifier` is what follows a key of `order by`, such as `descending`. */
function comparator(keys: readonly Key[], modifier: string, evaluation: Evaluation): (a: number, b: number) => number {
  const column = prepared(keys, evaluation);
  const direction = modifier.includes('descending') ? -1 : 1;
  const unsetLast = modifier.includes('greatest');
  return (a, b) => {
    const [first = [], second = []] = [column[a], column[b]];
    const turned = unsetLast && (first.length === 0 || second.length === 0);
    return compareKeys(first, second, evaluation) * (turned ? -direction : direction);
  };
}

/** Sorting is stable, and puts values in the order that `<` gives them. */
export const SORTING: Library = {
  sort(items: Item[]) {
    const keys = items.map((item) => this.values([item]));
    return [...items.keys()].sort(comparator(keys, '', this)).flatMap((index) => items.slice(index, index + 1));
  },
  /** The positions of the tuples, from 1, in order. Each tuple has a key for each modifier. */
  '#order'(tuples: Key[][], modifiers: string[]) {
    const comparators = modifiers.map((modifier, column) => {
      const keys = tuples.map((tuple) => tuple[column] ?? []);
      return comparator(keys, modifier, this);
    });
    const compare = (a: number, b: number): number => comparators.reduce((found, each) => found || each(a, b), 0);
    return [...tuples.keys()].sort(compare).map((index) => index + 1);
  },
};
