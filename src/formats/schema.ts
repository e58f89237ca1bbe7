import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import { type ColumnType, type FileFormat, type FileUse, FORMATS, formatRefusal } from '#model/files.ts';

const PLAIN_TYPES = ['text', 'integer', 'number', 'double', 'boolean', 'date', 'datetime'] as const;
const DECIMAL = /^decimal\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)$/;
const MOST_DIGITS = 38;

const columnType = z.string().transform((written, context): ColumnType => {
  const type = PLAIN_TYPES.find((name) => name === written);
  if (type) return { type };
  const [, digits, fraction = 0] = DECIMAL.exec(written) ?? [];
  const [precision, scale] = [Number(digits), Number(fraction)];
  if (precision >= 1 && precision <= MOST_DIGITS && scale <= precision) return { type: 'decimal', precision, scale };
  const message = written.startsWith('decimal')
    ? `Write a decimal with its digits in all (up to ${MOST_DIGITS}) and those after the point, in quotes: "decimal(12,2)".`
    : `"${written}" is not a type. Choose from ${PLAIN_TYPES.join(', ')} and "decimal(12,2)".`;
  context.issues.push({ code: 'custom', message, input: written });
  return z.NEVER;
});

const delimiter = z
  .string()
  .regex(/^[^"\r\n]{1,4}$/, 'A delimiter is up to 4 characters, with no quote or line break. For a tab, write tab.')
  .transform((written) => (/^(tab|\\t)$/i.test(written) ? '\t' : written));

const MARK = /^[^\p{L}\p{N}\s,;|\P{ASCII}]$/u;

const quote = z
  .string()
  .refine((written) => written === 'none' || MARK.test(written), `A quote is one character, such as "'", or none.`)
  .transform((written) => (written === 'none' ? '' : written));

const escapeCharacter = z
  .string()
  .regex(MARK, "An escape character is one sign, such as '\\'.")
  .refine((written) => written !== '"', 'A quote that is written twice needs no "escape".');

const doubtfulRows = z.enum(['skip', 'keep']).optional();

const encoding = z
  .string()
  .refine(isEncoding, 'This is no known encoding. Usual ones are utf-8, windows-1252, utf-16le and shift_jis.');

function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

/** The keys that say how a file is read, to spread into a step's schema. Together they give a `FileFormat`. */
export const fileFormatKeys = {
  format: z
    .enum(FORMATS)
    .optional()
    .describe("The file's format. Default: by its extension, and csv for a name such as .txt or .dat."),
  delimiter: delimiter.optional().describe('What stands between the columns. Default: found from the file.'),
  quote: quote
    .optional()
    .describe('The character around a value that holds the delimiter, or none if quotes are plain text. Default: ".'),
  escape: escapeCharacter
    .optional()
    .describe(
      'The character, such as a backslash, that makes a delimiter, a quote or a line break after it plain text.',
    ),
  header: z.boolean().optional().describe('Whether a row names the columns. If false, `fields` names them in order.'),
  skip: z.int().min(0).max(1000).optional().describe('How many lines stand above the table. Default: found.'),
  footer: z.int().min(0).max(1000).optional().describe('How many rows below the table, such as totals, are left out.'),
  repeatedHeaders: doubtfulRows.describe(
    'Whether a row that repeats the header is left out or is data. Default: a fault.',
  ),
  subtotals: doubtfulRows.describe(
    'Whether a row of totals within the table is left out or is data. Default: a fault.',
  ),
  encoding: encoding
    .optional()
    .describe('The encoding of a file that is not UTF-8 and has no byte order mark, such as windows-1252.'),
  dateFormat: z.string().min(1).optional().describe('How dates are spelt, such as DD/MM/YYYY. Default: ISO.'),
  decimalSeparator: z.enum(['.', ',']).optional().describe('What stands before the fraction of a number.'),
  currency: z
    .string()
    .regex(/^[^\d.,()+-]{1,4}$/, 'Write a currency as its sign or code, such as € or USD.')
    .optional()
    .describe('The sign or code, such as € or USD, that may stand by amounts.'),
  fields: z
    .record(z.string().min(1), columnType)
    .optional()
    .describe('The types of columns. A column that is not named here is text, as typed.'),
};

/** Reports a `path` whose extension promises a format that is not supported. A formula is checked at run time. */
export function checkFormat(keys: { path?: string } & Pick<FileFormat, 'format'>, use: FileUse, site: Site): boolean {
  const { path = '' } = keys;
  const detail = path.startsWith('=') ? undefined : formatRefusal(path, keys, use);
  if (detail) site.at('path').report('unsupported-format', { detail });
  return !detail;
}

/** Whether a `path` has `*` or `?` in its own text, and not only in a value that is filled in. */
export function isWildcard(path: string): boolean {
  return !path.startsWith('=') && /[*?]/.test(path.replace(/\{\$[^}]*\}/g, ''));
}
