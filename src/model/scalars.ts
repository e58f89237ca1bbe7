import type { TypeName } from './fields.ts';
import type { Json } from './json.ts';
import { exactNumber } from './parse-json.ts';

export type ScalarType = Exclude<TypeName, 'object' | 'list' | 'any'>;

interface Scalar {
  /** Completes "should be …". */
  readonly wanted: string;
  /** The value in its canonical form, or undefined if it is not of this type. Never guesses. */
  read(given: string | number | boolean): Json | undefined;
}

export const SCALARS: Readonly<Record<ScalarType, Scalar>> = {
  text: { wanted: 'text', read: String },
  integer: { wanted: 'a whole number such as 1200', read: (given) => readInteger(String(given).trim()) },
  number: { wanted: 'a number such as 1200.5', read: (given) => readNumber(String(given).trim()) },
  boolean: { wanted: 'true or false', read: (given) => BOOLEANS.get(String(given).trim().toLowerCase()) },
  date: { wanted: 'a real date such as 2027-01-31', read: (given) => readDate(String(given).trim()) },
  datetime: {
    wanted: 'a real date and time such as 2027-01-31T18:30:00Z',
    read: (given) => readDateTime(String(given).trim()),
  },
};

/** `on` is what a ticked checkbox sends. */
const BOOLEANS = new Map(Object.entries({ true: true, false: false, 1: true, 0: false, on: true }));

function readInteger(text: string): Json | undefined {
  const digits = /^([+-]?\d+)(?:\.0+)?$/.exec(text)?.[1];
  return digits && readNumber(digits);
}

function readNumber(text: string): Json | undefined {
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return undefined;
  const number = exactNumber(text.replace(/^\+?(-?)(?:0+(?=\d))?/, '$1'));
  if (typeof number === 'number') return number || 0;
  return /e/i.test(text) && !Number.isFinite(Number(text)) ? undefined : number;
}

function readDate(text: string): string | undefined {
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return undefined;
  return new Date(text).toJSON()?.startsWith(text) ? text : undefined;
}

/** In a query, the + of an offset arrives as a space unless it was escaped. */
const DATE_TIME =
  /^(.{10})(?:[T ]((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d+)?)?(?:(Z)| ?([+ -])(0\d|1[0-4]):?([0-5]\d))?)?$/;

function readDateTime(text: string): string | undefined {
  const [, date = '', time = '00:00', seconds = ':00', utc = '', sign, hours, minutes] =
    DATE_TIME.exec(text.toUpperCase()) ?? [];
  const zone = sign ? `${sign === '-' ? '-' : '+'}${hours}:${minutes}` : utc;
  return readDate(date) && `${date}T${time}${seconds}${zone}`;
}
