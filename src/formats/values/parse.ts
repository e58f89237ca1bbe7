// The shared value parser for mappings, their formulas, loops and `stepgate schema`, in every format.

import { type ColumnType, DOUBLE, isNumeric } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import type { Notation } from '#model/files.ts';
import { FormulaError, orFormulaError } from '#model/formula-error.ts';
import { type Json, plainText } from '#model/json.ts';
import { exactNumber } from '#model/parse-json.ts';
import { dateParser } from './dates.ts';
import { numberParser } from './numbers.ts';

/** Why a text is not of its type, or could mean two things. In a message it follows the value, and names the key to set. */
export interface ParseFailure {
  readonly reason: string;
}

/** Gives the canonical text of a value: `-1234.50`, `true`, `2027-01-31`, or ISO 8601 with the offset that was written. */
export type ValueParser = (text: string) => string | ParseFailure;

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1', '1.0'].map((word) => [word, 'true'] as const),
  ...['false', 'f', 'no', 'n', '0', '0.0'].map((word) => [word, 'false'] as const),
]);

/** Blank text is null, unless the type is text. Throws a `FormulaError` for a bad `dateFormat`. */
export function valueParser(
  type: ColumnType,
  notation: Notation = {},
  thisYear = new Date().getUTCFullYear(),
): (text: string) => string | ParseFailure | null {
  if (type.kind === 'text') return (text) => text;
  const parse = parserOf(type, notation, thisYear);
  return (text) => {
    const trimmed = text.trim();
    return trimmed === '' ? null : parse(trimmed);
  };
}

/** Like `valueParser`, for a process's JSON field. The notation applies to strings, not to JSON numbers. */
export function jsonValueParser(
  type: ColumnType,
  notation: Notation,
): (given: Json) => string | number | boolean | ParseFailure | null {
  const parse = orFormulaError(() => valueParser(type, notation));
  if (parse instanceof FormulaError) throw new FaultError('Input.Invalid', parse.message);
  const isLoose = type.kind === 'decimal' && type.loose;
  const parseNative = valueParser(isLoose ? DOUBLE : type, { decimalSeparator: '.' });
  return (given) => {
    if (given === null) return null;
    const text = typeof given === 'string' ? parse(given) : parseNative(plainText(given));
    if (typeof text !== 'string') return text;
    // JSON has no NaN or infinity, so those stay text.
    if (type.kind === 'double' || (isLoose && typeof given === 'number'))
      return Number.isFinite(Number(text)) ? Number(text) : text;
    return isNumeric(type) ? exactNumber(text) : type.kind === 'boolean' ? text === 'true' : text;
  };
}

function parserOf(type: ColumnType, notation: Notation, thisYear: number): ValueParser {
  switch (type.kind) {
    case 'boolean':
      return (text) => BOOLEANS.get(text.toLowerCase()) ?? { reason: 'is not true or false' };
    case 'date':
    case 'datetime':
      return dateParser(type.kind, notation, thisYear);
    default:
      return numberParser(type, notation);
  }
}
