import { BOOLEAN, INTEGER } from '#model/fields.ts';
import { SCALARS } from '#model/scalars.ts';
import { holdsDates, isNumeric, itemOf, mayBeList, NOTHING, NUMBER } from '../check/types.ts';
import { decimalOf } from '../values.ts';
import { asNumber } from './coerce.ts';
import { constant, derive, local, type Term, using } from './term.ts';

/** `write` gets numbers that are set and within range. If any operand is unset, so is the result. */
export function calculate(operands: readonly Term[], write: (...names: string[]) => string, whole: boolean): Term {
  const sure = operands.every((operand) => operand.sure);
  const code = using(operands, (...names) => {
    const unset = names.filter((_, index) => !operands[index]?.sure).map((name) => `${name} = null`);
    const result = write(...names.map((name, index) => (operands[index]?.sure ? name : `$_held(${name})`)));
    return sure ? result : `${unset.join(' or ')} ? null : ${result}`;
  });
  return derive(operands, code, whole ? INTEGER : NUMBER, { sure, fallible: true });
}

export function arithmetic(operator: string, left: Term, right: Term): Term | undefined {
  const [x, y] = [asNumber(left), asNumber(right)];
  if (!x || !y) return undefined;
  const whole = x.type.type === 'integer' && y.type.type === 'integer';
  const result = (write: (a: string, b: string) => string, isWhole = whole): Term => calculate([x, y], write, isWhole);
  if (operator === 'div') return result((a, b) => `$_divide(${a}, ${b})`, false);
  if (operator === 'idiv') return result((a, b) => `$_quotient(${a}, ${b})`, true);
  if (operator === 'mod')
    return whole ? result((a, b) => `${b} = 0 ? $error("Division by zero.") : ${a} % ${b}`) : undefined;
  if (whole) return result((a, b) => `$_held(${a} ${operator} ${b})`);
  if (operator === '*') return result((a, b) => `$_times(${a}, ${b})`);
  return result((a, b) => `$_add(${a}, ${operator === '-' ? '-' : ''}${b})`);
}

const truth = (operands: readonly Term[], code: string, fallible = false): Term =>
  derive(operands, code, BOOLEAN, { sure: true, fallible });

/**
 * XQuery's general comparison: true if any pair of values, one from each side, satisfies it. An unset side has no
 * values.
 */
export function compare(operator: string, left: Term, right: Term): Term | undefined {
  if (left.type === NOTHING || right.type === NOTHING)
    return left.fallible || right.fallible ? undefined : constant(false);
  if (!mayBeList(left.type) && !mayBeList(right.type)) return compareOne(operator, left, right);
  if (holdsDates(left.type) || holdsDates(right.type)) return undefined;
  if (operator === '=' && isWord(right)) return truth([left], `(${right.code} in $_values(${left.code}))`);
  const item = (side: Term, name: string): Term => {
    const type = itemOf(side.type).type === 'list' ? { type: 'any' as const } : itemOf(side.type);
    return side.constant && !mayBeList(side.type) ? side : { ...local(name, type), sure: !isNumeric(type) };
  };
  const [x, y] = [item(left, '$_x'), item(right, '$_y')];
  const pair = compareOne(operator, x, y);
  if (!pair) return undefined;
  const some = (side: string, each: Term, test: string): string =>
    each.constant ? test : `$count($filter($_values(${side}), function(${each.code}) { ${test} })) > 0`;
  const code = using([left, right], (a, b) => some(a, x, some(b, y, pair.code)));
  return truth([left, right, pair], code);
}

/** Constant text that no number and no boolean is equal to. */
function isWord({ constant: known, type }: Term): boolean {
  const text = known?.value;
  return type.type === 'text' && typeof text === 'string' && decimalOf(text) === null && !/^(true|false)$/.test(text);
}

/** Each side is one value, or unset. */
function compareOne(operator: string, left: Term, right: Term): Term | undefined {
  const [x, y] = [left.type.type, right.type.type];
  const isDay = ({ type, constant: known }: Term): boolean =>
    type.type === 'date' || (typeof known?.value === 'string' && SCALARS.date.read(known.value) === known.value);
  const plain = (a: string, b: string): string => `${a} ${operator} ${b}`;
  if (holdsDates(left.type) || holdsDates(right.type)) {
    return isDay(left) && isDay(right) ? whenSet(left, right, plain) : undefined;
  }
  const numeric = isNumeric(left.type) && isNumeric(right.type);
  if (operator === '=' || operator === '!=') {
    if ((x !== y && !numeric && !isWord(left) && !isWord(right)) || (x === 'any' && y === 'any')) {
      return whenSet(left, right, (a, b) => (operator === '=' ? `$_same(${a}, ${b})` : `$not($_same(${a}, ${b}))`));
    }
    const guarded = operator === '!=' || !(left.sure || right.sure);
    return guarded ? whenSet(left, right, plain) : truth([left, right], `(${plain(left.code, right.code)})`);
  }
  if (x === 'text' && y === 'text') return isWord(left) || isWord(right) ? whenSet(left, right, plain) : undefined;
  if (numeric && !left.sure && !right.sure) return whenSet(left, right, (a, b) => `$_order(${a}, ${b}) ${operator} 0`);
  if (![left, right].some(({ type, sure }) => isNumeric(type) && sure) || [x, y].includes('boolean')) return undefined;
  const [p, q] = [left, right].map((side) => (isNumeric(side.type) ? side : asNumber(side)));
  if (!p || !q) return undefined;
  const number = (side: Term, name: string): string => (side.sure ? name : `$number(${name})`);
  return whenSet(p, q, (a, b) => plain(number(p, a), number(q, b)));
}

function whenSet(left: Term, right: Term, write: (a: string, b: string) => string): Term {
  const code = using([left, right], (a, b) => {
    const guards = [left.sure ? [] : `${a} != null`, right.sure ? [] : `${b} != null`].flat();
    return [...guards, write(a, b)].join(' and ');
  });
  return truth([left, right], code);
}
