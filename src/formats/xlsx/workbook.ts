// What the readers of each kind of workbook give.
import { significantDigits } from '#model/parse-json.ts';
import { DAY_MS } from '#model/time.ts';

/** The cells of a row that hold something, each with its column, from 0. */
export interface SheetRow {
  /** From 1, as the spreadsheet numbers it. */
  readonly line: number;
  readonly cells: readonly (readonly [column: number, text: string])[];
}

export interface Worksheet {
  readonly name: string;
  readonly hidden: boolean;
  /** In batches, from the top. */
  rows(): AsyncIterable<readonly SheetRow[]> | Iterable<readonly SheetRow[]>;
}

/** The placeholder for a formula that was saved without its value, as programs other than spreadsheets do. */
export const UNCALCULATED = '#UNCALCULATED!';

export interface NumberOptions {
  /** Whether day 0 is 1 January 1904, as in workbooks from older Macs. */
  readonly date1904: boolean;
  readonly decimalSeparator: string;
}

export type NumberFormatter = (value: number) => string;

/** The serial numbers of 1 January 1904, and of 1 January 10000, which no spreadsheet shows as a date. */
const [START_OF_1904, END_OF_TIME] = [1462, 2_958_466];

/**
 * A cell stores a date, a time or a duration as a number, and only its format `code` says which. These get one
 * canonical form, whatever the code. Other numbers lose their currency and rounding, but keep their leading zeros.
 */
export function numberFormatter(code: string, options: NumberOptions): NumberFormatter {
  const plain: NumberFormatter = (value) => formatNumber(value).replace('.', options.decimalSeparator);
  // Without its literal text, padding, colours, conditions and locale.
  const symbols = code.replace(/"[^"]*"|[\\_*].|\[(?!(h+|m+|s+)\])[^\]]*\]|general|e[+-]/gi, '').toLowerCase();
  const unitMs = /s\]?\.0/.test(symbols) ? 1 : 1000;
  const inMs = (days: number): number => Math.round((days * DAY_MS) / unitMs) * unitMs;

  if (symbols.includes('[')) return (days) => (days < 0 ? '-' : '') + formatTime(inMs(Math.abs(days)));
  const hasTime = /[hs]/.test(symbols);
  const hasDate = /[yd]/.test(symbols) || (!hasTime && /[meg]/.test(symbols));
  // Programs leave a unit without quotes, as in `0.00 USD`. Only the fraction of a second has digits in a time.
  const hasDigits = /^[^;]*[0#?]/.test(symbols.replace(/s[.,]0+/g, ''));
  if ((hasDate || hasTime) && !hasDigits) {
    return (days) => {
      const serial = days + (options.date1904 ? START_OF_1904 : 0);
      if (!(Math.abs(serial) < END_OF_TIME)) return plain(days);
      // A sum of times can exceed a day. A much larger number is a datetime whose date is not displayed.
      const isTime = days >= 0 && (hasDate ? serial < 1 : days < 366);
      return isTime ? formatTime(inMs(days) % DAY_MS) : formatDate(inMs(serial));
    };
  }
  const mask = code.replace(/[\\"]/g, '');
  return /^0[0 -]*0$/.test(mask) ? (value) => masked(value, mask) ?? plain(value) : plain;
}

/** Excel stores 0.3 as 0.30000000000000004, and shows 15 digits. */
function formatNumber(value: number): string {
  if (Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(15));
  // A long id has lost its last digits. Exponent notation shows that it is inexact, and a declared integer rejects it.
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER && significantDigits(String(rounded)).length > 12)
    return rounded.toExponential().toUpperCase();
  const text = String(rounded);
  const isExponent = /e[+-][12]?\d$/.test(text);
  return isExponent ? value.toLocaleString('en-US', { useGrouping: false, maximumSignificantDigits: 15 }) : text;
}

/** A postcode or an account number, under a format such as `00000` or `000-00-0000`. */
function masked(value: number, mask: string): string | undefined {
  const width = mask.replace(/\D/g, '').length;
  if (!Number.isSafeInteger(value) || value < 0 || String(value).length > width) return undefined;
  const digits = [...String(value).padStart(width, '0')];
  return mask.replace(/0/g, () => digits.shift() ?? '');
}

/** The hours may exceed 24. */
function formatTime(ms: number): string {
  const hours = String(Math.floor(ms / 3_600_000)).padStart(2, '0');
  return hours + new Date(ms % 3_600_000).toISOString().slice(13, -1).replace('.000', '');
}

/** Excel counts a 29 February 1900, as day 60. LibreOffice has days below 0, and counts those without it. */
function formatDate(ms: number): string {
  const day = Math.floor(ms / DAY_MS);
  const start = Date.UTC(1899, 11, day > 0 && day < 60 ? 31 : 30);
  const date = day === 60 ? '1900-02-29' : new Date(start + day * DAY_MS).toISOString().replace(/T.*/, '');
  return ms % DAY_MS === 0 ? date : `${date} ${formatTime(ms - day * DAY_MS)}`;
}
