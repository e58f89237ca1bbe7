import { DAY_MS, MINUTE_MS } from '#model/time.ts';
import { toDigits } from '../../values.ts';
import type { Evaluation } from '../evaluation.ts';
import { failure, type Item, Temporal } from '../items.ts';
import { addMonths, instantOf, type Moment, readMoment, readTime, temporalOf, UTC } from './moment.ts';

interface Duration {
  readonly months: number;
  readonly milliseconds: number;
}

const DURATION = /^(-)?P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;

export function readDuration(text: string): Duration {
  const match = DURATION.exec(text.trim());
  if (!match) throw failure('FORG0001', `"${text}" is not a duration such as P2D or PT90M.`);
  const part = (index: number): number => (match[1] ? -1 : 1) * Number(match[index] ?? 0);
  return {
    months: part(2) * 12 + part(3),
    milliseconds: part(4) * DAY_MS + (part(5) * 60 + part(6)) * MINUTE_MS + part(7) * 1000,
  };
}

export function dayTimeDuration(milliseconds: number): Temporal {
  const size = Math.round(Math.abs(milliseconds));
  const part = (amount: number, unit: string): string => (amount ? `${amount}${unit}` : '');
  const time =
    part(Math.floor((size % DAY_MS) / (60 * MINUTE_MS)), 'H') +
    part(Math.floor(size / MINUTE_MS) % 60, 'M') +
    part((size % MINUTE_MS) / 1000, 'S');
  const text =
    size === 0 ? 'PT0S' : `${milliseconds < 0 ? '-' : ''}P${part(Math.floor(size / DAY_MS), 'D')}${time && `T${time}`}`;
  return new Temporal('dayTimeDuration', text);
}

function yearMonthDuration(months: number): Temporal {
  const size = Math.abs(Math.round(months));
  const text = `${size >= 12 ? `${Math.floor(size / 12)}Y` : ''}${size % 12 || size === 0 ? `${size % 12}M` : ''}`;
  return new Temporal('yearMonthDuration', `${months < 0 && size > 0 ? '-' : ''}P${text}`);
}

const isDuration = (item: Item): boolean => item instanceof Temporal && /uration$/.test(item.type);

/** A number that orders `item` among values like `kind`. Text is read as such a value, and is NaN if it is blank. */
export function magnitudeOf(item: Item, kind: Temporal, evaluation: Evaluation): number {
  const text = evaluation.text([item]);
  if (text.trim() === '') return NaN;
  if (!isDuration(kind)) {
    // A database's timestamps can differ in their microseconds alone.
    const finer = Number(`0.${/\.\d{3}(\d+)/.exec(text)?.[1] ?? 0}`);
    return instantOf(momentOf({ type: kind.type, text }), evaluation.zone) + finer;
  }
  const { months, milliseconds } = readDuration(text);
  return months * 30.436875 * DAY_MS + milliseconds;
}

/** Arithmetic where one side is a date, a time or a duration. Text on the other side is read as one too. */
export function calculateTemporal(
  operator: string,
  left: readonly Item[],
  right: readonly Item[],
  evaluation: Evaluation,
): Item[] {
  const [a, b] = [left, right].map((side) => typed(side, evaluation));
  if (a === undefined || b === undefined) return [];
  const [x, y] = isDuration(b) && (operator === '*' || (operator === '+' && isDuration(a))) ? [b, a] : [a, b];
  const result =
    x instanceof Temporal && isDuration(x) ? ofDuration(operator, x, y) : ofMoment(operator, x, y, evaluation);
  if (result !== undefined) return [result];
  const shown = `${evaluation.text([a])} ${operator} ${evaluation.text([b])}`;
  throw failure('XPTY0004', `${shown} cannot be computed. To add days to a date, write + xs:dayTimeDuration('P1D').`);
}

function typed(side: readonly Item[], evaluation: Evaluation): Temporal | number | undefined {
  const [first] = side;
  if (side.length === 1 && (first instanceof Temporal || typeof first === 'number')) return first;
  const text = evaluation.text(side).trim();
  if (/^-?P/.test(text)) return new Temporal('duration', text);
  if (/^\d{4}-\d\d-/.test(text)) return new Temporal(/^.{10}[T ]/.test(text) ? 'dateTime' : 'date', text);
  return evaluation.number(side) ?? undefined;
}

function ofDuration(operator: string, duration: Temporal, other: Temporal | number): Item | undefined {
  const { months, milliseconds } = readDuration(duration.text);
  const monthly = duration.type === 'yearMonthDuration' || months !== 0;
  const [size, make] = monthly ? [months, yearMonthDuration] : [milliseconds, dayTimeDuration];
  if (monthly && milliseconds !== 0) return undefined;
  if (typeof other === 'number') {
    return operator === '*' ? make(size * other) : operator === 'div' && other !== 0 ? make(size / other) : undefined;
  }
  if (!isDuration(other)) return operator === '+' ? moved(other, { months, milliseconds }, 1) : undefined;
  const second = readDuration(other.text);
  const [amount, foreign] = monthly ? [second.months, second.milliseconds] : [second.milliseconds, second.months];
  if (foreign !== 0) return undefined;
  if (operator === 'div') return amount === 0 ? undefined : toDigits(size / amount);
  return operator === '+' ? make(size + amount) : operator === '-' ? make(size - amount) : undefined;
}

function ofMoment(
  operator: string,
  a: Temporal | number,
  b: Temporal | number,
  evaluation: Evaluation,
): Item | undefined {
  if (typeof a === 'number' || typeof b === 'number' || (operator !== '+' && operator !== '-')) return undefined;
  if (isDuration(b)) return moved(a, readDuration(b.text), operator === '+' ? 1 : -1);
  if (operator === '+') return undefined;
  // Two dates are whole days apart, even across a daylight saving change.
  const zone = a.type === 'date' && b.type === 'date' ? UTC : evaluation.zone;
  return dayTimeDuration(instantOf(momentOf(a), zone) - instantOf(momentOf(b), zone));
}

const momentOf = ({ type, text }: Temporal): Moment => (type === 'time' ? readTime : readMoment)(text);

function moved(moment: Temporal, { months, milliseconds }: Duration, sign: number): Temporal {
  const { type } = moment;
  const { clock, offset } = momentOf(moment);
  const later = new Date(addMonths(clock, sign * months).getTime() + sign * milliseconds);
  return temporalOf(type === 'date' || type === 'time' ? type : 'dateTime', { clock: later, offset });
}
