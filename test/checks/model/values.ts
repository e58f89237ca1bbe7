// The model's values: null, a boolean, text, a date as ISO text, or a number as a bigint with 18 places.
export const UNIT = 10n ** 18n;

export class RowFails extends Error {}
/** The model does not follow declared sizes, so it says nothing of numbers that may overflow them, nor of very many rows. */
export class OutOfModel extends Error {}

export function parseNumber(text) {
  const [, sign, whole, fraction = ''] = /^\s*([+-]?)(\d+)(?:\.(\d+))?\s*$/.exec(text) ?? [];
  if (whole === undefined) throw new RowFails();
  return BigInt(`${sign}${whole}${fraction.padEnd(18, '0')}`);
}

export const whole = (count) => BigInt(count) * UNIT;
export const abs = (n) => (n < 0n ? -n : n);

export function formatNumber(n) {
  const fraction = `${abs(n) % UNIT}`.padStart(18, '0');
  return `${n < 0n ? '-' : ''}${abs(n) / UNIT}.${fraction}`.replace(/\.?0*$/, '');
}

/** Halves go away from zero. */
export function quotient(a, b) {
  if (b === 0n) throw new RowFails();
  const size = (2n * abs(a) + abs(b)) / (2n * abs(b));
  return a < 0n !== b < 0n ? -size : size;
}

export function bounded(n) {
  if (abs(n) > whole(1e9)) throw new OutOfModel();
  return n;
}

/** Text goes by code point, as its bytes in UTF-8 do. */
export function compare(a, b) {
  if (typeof a === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return Number(a > b) - Number(a < b);
}

export const COMPARISONS = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export const sum = (values) => (values.length === 0 ? null : values.reduce((a, b) => a + b));
export const present = (values) => values.filter((value) => value !== null);

export function addToDate(date, months, days) {
  const [year, month, day] = date.split('-').map(Number);
  const last = new Date(Date.UTC(year, month + months, 0)).getUTCDate();
  return new Date(Date.UTC(year, month - 1 + months, Math.min(day, last) + days)).toISOString().slice(0, 10);
}

/** The values that rows are made of: few, so that many are equal. */
export const SAMPLES = {
  whole: ['0', '1', '2', '3', '-1', '-7', '9', '10', '100'],
  decimal: ['0.00', '0.01', '-0.05', '1.00', '2.50', '-2.50', '9.99', '10.00', '0.10'],
  text: [
    'a',
    'A',
    'b',
    'ab',
    'a ',
    ' a',
    'é',
    '😀',
    'ｚ',
    '10',
    '9',
    '007',
    '2.5',
    "it's",
    'x,y',
    '"q"',
    '%',
    'a\nb',
    'NULL',
  ],
  date: ['2027-01-31', '2027-02-28', '2024-02-29', '2026-12-31', '2026-10-25', '1999-03-01'],
};

export const parseSample = (type, text) => (text !== null && /whole|decimal/.test(type) ? parseNumber(text) : text);
