import { asFormula, joined, type Parts } from './formulas.ts';
import { Names } from './names.ts';

export interface BoundSql {
  readonly sql: string;
  /** Each `:name` with its formula. */
  readonly params: readonly (readonly [string, string])[];
}

const READS = /^[\s(]*(select|values|with\b(?!.*\b(insert|update|delete|merge)\b))/is;

/** Only a value can follow these. Anywhere else, a field may be a name or a piece of SQL, which cannot be bound. */
const BEFORE_VALUE = /([=<>+*/-]|(?<!\bin\s*)\(|,|\b(like|between|limit|offset|then|else)|\bbetween\s+\S+\s+and)\s*$/i;

/** In ORDER BY or GROUP BY a value is meaningless, so the substituted text must be a column's name. */
const BEFORE_ORDER = /\b(order|group)\s+by\b[^();]*,\s*$/i;

/** A comment, a string, or the number of a formula between two NULs. */
const PIECE = /--.*|\/\*[\s\S]*?\*\/|'((?:[^']|'')*)'|\0\d+\0/g;

export const NOT_A_VALUE = 'It fills a name, a list or a piece of SQL into its statement, and only values can be.';

/**
 * Informatica substitutes values into the SQL text. Here they become bind parameters, which prevents SQL injection.
 * Undefined if one of them is not a value.
 */
export function bindValues(statement: Parts): BoundSql | undefined {
  const codes: string[] = [];
  const marked = statement
    .map((part) => (typeof part === 'string' ? part : `\0${codes.push(part.code) - 1}\0`))
    .join('');
  const isValue = (start: number, end: number): boolean => {
    const before = marked.slice(Math.max(0, start - 80), start);
    return BEFORE_VALUE.test(before) && !BEFORE_ORDER.test(before) && !/[\w.]/.test(marked.charAt(end));
  };
  const bare = [...marked.matchAll(PIECE)].filter(([found]) => found.startsWith('\0'));
  if (!bare.every(({ 0: found, index }) => isValue(index, index + found.length))) return undefined;

  const names = new Names();
  const params = new Map<string, string>();
  const sql = marked.replace(PIECE, (found, text: string | undefined) => {
    if (!found.includes('\0')) return found;
    if (/^(--|\/\*)/.test(found)) return '';
    const parts = (text ?? found)
      .split('\0')
      .map((piece, index) => (index % 2 ? { code: codes[Number(piece)] ?? '' } : piece.replaceAll("''", "'")));
    const code = asFormula(joined(parts));
    const field = parts.find((part) => typeof part !== 'string')?.code ?? '';
    const name = params.get(code) ?? names.take(/[A-Za-z]\w*$/.exec(field)?.[0] ?? 'value');
    params.set(code, name);
    return `:${name}`;
  });
  return { sql, params: [...params].map(([code, name]) => [name, code]) };
}

export function isQuery(sql: string): boolean {
  return READS.test(sql.replace(/--.*|\/\*[\s\S]*?\*\//g, ''));
}
