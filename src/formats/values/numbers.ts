import { type ColumnType, isWhole, typeName } from '#model/column-types.ts';
import type { Notation } from '#model/files.ts';
import type { ParseFailure, ValueParser } from './parse.ts';

/** The digits, and whatever comes before and after them. */
const AMOUNT = /^(?<before>[^\d.,]*)(?<digits>[\d.,](?:[\d.,'’\s]*[\d.,])?)(?:e(?<exponent>[+-]?\d+))?(?<after>\D*)$/i;

/** What may surround the digits, which are the `#`, and the sign that it gives them. */
const SIGNS = new Map(Object.entries({ '#': '', '+#': '', '#+': '', '-#': '-', '#-': '-', '(#)': '-' }));

/** Thousands may be grouped, and with commas also as in India: 12,34,567. */
const DIGITS = {
  '.': /^(?<whole>\d*|[1-9]\d{0,2}([,'’\s])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?<fraction>\d*))?$/,
  ',': /^(?<whole>\d*|[1-9]\d{0,2}([.'’\s])\d{3}(?:\2\d{3})*)(?:,(?<fraction>\d*))?$/,
};

/** Ambiguous unless the notation decides: 1,234 may have a decimal comma, and 1.234 a thousands separator. */
const ONE_GROUP = /^[1-9]\d{0,2}([.,])\d{3}$/;

/** As Stepgate, Python and JavaScript write them. `Nan` and `Inf` are more likely names. */
const NON_FINITE = new Map(
  Object.entries({
    NaN: 'NaN',
    nan: 'NaN',
    '-nan': 'NaN',
    Infinity: 'Infinity',
    inf: 'Infinity',
    '-Infinity': '-Infinity',
    '-inf': '-Infinity',
  }),
);

/** No amount is longer, and no double has a larger exponent. */
const MAX_LENGTH = 400;

/** A decimal is rounded half away from zero, as databases do. Range checks for other types are left to the caller. */
export function numberParser(type: ColumnType, { decimalSeparator, delimiter, currency }: Notation): ValueParser {
  const name = isWhole(type) ? 'an integer' : `a ${typeName(type)}`;
  const wrong = { reason: `is not ${name}` };
  const tooLarge = { reason: `is too large for ${name}` };
  const ambiguous = {
    reason: `is not ${name} as it stands. Set "decimalSeparator" to "," or "." to say which one is before the fraction`,
  };
  const ambiguousMarks = decimalSeparator ? '' : isWhole(type) || delimiter === ';' ? '.,' : ',';

  return (text) => {
    const amount = text.length > MAX_LENGTH ? undefined : AMOUNT.exec(currency ? text.replace(currency, '') : text);
    const { before = '', digits = '', exponent, after = '' } = amount?.groups ?? {};
    if (!/\d/.test(digits)) return (type.kind === 'double' && NON_FINITE.get(text)) || wrong;
    const frame = before || after ? `${before}#${after}`.replace(/\s/g, '').replace(/[−–]/, '-') : '#';
    const sign = SIGNS.get(frame);
    if (sign === undefined) return unitFailure(frame) ?? wrong;

    const { whole, fraction = '' } = DIGITS[decimalSeparator ?? '.'].exec(digits)?.groups ?? {};
    if (whole === undefined) return !decimalSeparator && DIGITS[','].test(digits) ? ambiguous : wrong;
    if (ambiguousMarks.includes(ONE_GROUP.exec(digits)?.[1] ?? 'neither')) return ambiguous;

    const [units, power] = [whole.replace(/\D/g, ''), Number(exponent ?? 0)];
    if (power > MAX_LENGTH) return tooLarge;
    if (type.kind !== 'double' && exponent && hasLostDigits(fraction, exponent)) {
      return {
        reason: `has lost digits: a spreadsheet has rounded it. Export it again with all its digits or, if it is only an approximation, declare the field as double`,
      };
    }
    const [left, right] = shifted(units, fraction, Math.max(power, -2 * MAX_LENGTH));
    if (type.kind === 'decimal' && !type.loose) return rounded(sign, left, right, type) ?? tooLarge;
    const number = joined(sign, left, right.replace(/0+$/, ''));
    if (type.kind === 'double' && !Number.isFinite(Number(number))) return tooLarge;
    return isWhole(type) && number.includes('.') ? wrong : number;
  };
}

/** A unit is never dropped unless it is declared: a column may mix currencies. */
function unitFailure(frame: string): ParseFailure | undefined {
  const unit = frame.replace(/[#()+-]/g, '');
  const byFormula = 'Read the field as text, and convert it with a formula';
  if (unit === '%') return { reason: `has a percent sign, so it may stand for a hundredth of itself. ${byFormula}` };
  if (/^(cr|dr|db)\.?$/i.test(unit))
    return { reason: `is a credit or a debit, and ledgers differ on which of them is negative. ${byFormula}` };
  if (/^([A-Z]{0,2}\p{Sc}|[A-Z]{3})$/u.test(unit))
    return { reason: `has a currency. If all the amounts are in that one, set currency: "${unit}"` };
  return undefined;
}

/**
 * Whether the exponent stands for digits that were cut off, as in 1.23457E+11. Spreadsheets do that from 12 digits on,
 * and in narrow columns, with a plus. Round numbers such as 7e2, R's 1e+05 and Java's 1.25E7 are exact.
 */
function hasLostDigits(fraction: string, exponent: string): boolean {
  const power = Number(exponent);
  return power > fraction.length && (power >= 11 || (exponent.startsWith('+') && fraction !== ''));
}

/** The digits before and after the point, once it has moved `power` places to the right. */
function shifted(whole: string, fraction: string, power: number): [string, string] {
  const point = whole.length + power;
  const digits = '0'.repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, '0');
  return [digits.slice(0, Math.max(0, point)), digits.slice(Math.max(0, point))];
}

function rounded(
  sign: string,
  whole: string,
  fraction: string,
  { precision, scale }: { precision: number; scale: number },
): string | undefined {
  const kept = BigInt(whole + fraction.slice(0, scale).padEnd(scale, '0'));
  const digits = String(fraction.charAt(scale) >= '5' ? kept + 1n : kept);
  return digits.length > precision ? undefined : joined(sign, ...shifted(digits, '', -scale));
}

function joined(sign: string, whole: string, fraction: string): string {
  const number = (whole.replace(/^0+/, '') || '0') + (fraction && `.${fraction}`);
  return /[1-9]/.test(number) ? sign + number : number;
}
