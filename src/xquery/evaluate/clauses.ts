import type { Syntax, Verbatim } from '../syntax/syntax.ts';
import { flatText } from './shapes.ts';
import * as x from './xqueryx.ts';

/** Binds `names` to the members of the array in `tuple`, from the member at `first` on. */
function unpack(tuple: string, names: readonly string[], first: number): Verbatim[] {
  const member = (index: number): Verbatim => x.native('array:get', x.variable(tuple), x.literal(first + index));
  return names.map((name, index) => x.binding('let', name, member(index)));
}

/**
 * `for $name at $at in items`. fontoxpath's own `at` may be read lazily, and then gives the last position for every
 * item.
 */
export function numbered(name: string, at: string, items: Verbatim): Verbatim[] {
  return [x.binding('for', 'pair·', x.prelude('number', items)), ...unpack('pair·', [name, at], 1)];
}

export interface OrderByKey {
  readonly value: Verbatim;
  readonly modifier?: Syntax | undefined;
}

/**
 * The clauses `before`, which bind `names`, followed by `order by`. fontoxpath sorts by one key only, and not as `<`
 * compares here. So each tuple becomes an array of its keys and its variables, and the library puts those in order.
 */
export function ordered(
  before: readonly Verbatim[],
  names: readonly string[],
  keys: readonly OrderByKey[],
): Verbatim[] {
  const values = x.tuple(...keys.map(({ value }) => x.array(x.library('#values', value))));
  const tuples = x.flwor(before, x.tuple(values, ...names.map(x.variable)));
  const modifiers = x.sequence(...keys.map(({ modifier }) => x.literal(modifier ? flatText(modifier) : '')));
  return [x.binding('for', 'sorted·', x.prelude('ordered', tuples, modifiers)), ...unpack('sorted·', names, 2)];
}
