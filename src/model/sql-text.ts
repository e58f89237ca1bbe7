import type { DialectName } from './database.ts';

/** A `:name`, by its offsets in the whole text. */
export interface SqlParameter {
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

/** One statement of a user's SQL, without the semicolon after it. */
export interface SqlStatement {
  readonly start: number;
  readonly end: number;
  /** Its text, with spaces in place of comments and underscores in place of what is quoted. */
  readonly code: string;
  readonly parameters: readonly SqlParameter[];
}

const PLAIN = [/'[^']*'/, /"[^"]*"/];
const ESCAPED = /'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'/;

const QUOTED: Readonly<Record<DialectName, readonly RegExp[]>> = {
  postgres: [new RegExp(`\\be${ESCAPED.source}`), ...PLAIN, /(?<![\w$])\$(?<tag>(?:[a-z_]\w*)?)\$.*?\$\k<tag>\$/],
  mysql: [ESCAPED, /"[^"\\]*(?:\\.[^"\\]*)*"/, /`[^`]*`/],
  oracle: [/\bn?q'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?<mark>\S).*?\k<mark>)'/, ...PLAIN],
  mssql: [...PLAIN, /\[[^\]]*(?:\]\][^\]]*)*\]/],
};

/** Semicolons belong to a statement that begins like this, so it takes the rest of the text. */
const BLOCK: Readonly<Record<DialectName, RegExp>> = {
  postgres: /^\s*create\b[^;]*\bbegin\s+atomic\b/i,
  mysql: /^\s*(?:begin\s+not\s+atomic|create\b[^;(]*\b(?:procedure|function|trigger|event))\b/i,
  oracle: /^\s*(?:<<|(?:begin|declare|create\b[^;(]*\b(?:procedure|function|package|trigger|type\s+body))\b)/i,
  mssql: /^/,
};

/** In a mapping's SQL, a parameter that is a table's or a column's name, or a part of one. */
export const NAME_PARAMETER = /\{\$\$(\w+)\}/g;
/** The end of a text after which a table is named. */
export const BEFORE_TABLE = /\b(?:from|join|into|update|table|truncate|using|exists|only)\s+$/i;

/** Not a `::` cast, a label or an array's slice. */
const PARAMETER = /(?<![:\p{L}\p{N}_\])]):([\p{L}_][\p{L}\p{N}_]*)/gu;
/** In Oracle's triggers, `:new` and `:old` are the row. */
const TRIGGER = /^\s*create\b[^;(]*\btrigger\b/i;

/** The statements of a text and their parameters. What is in a string, a quoted name or a comment counts for nothing. */
export function splitSql(sql: string, dialect: DialectName): SqlStatement[] {
  const masked = maskSql(sql, dialect);
  const statements: SqlStatement[] = [];
  for (let start = 0; start < sql.length; ) {
    const semicolon = masked.indexOf(';', start);
    const whole = semicolon < 0 || BLOCK[dialect].test(masked.slice(start, semicolon));
    // SQL*Plus ends a block with a slash on a line of its own.
    const slash = whole && dialect === 'oracle' ? masked.slice(start).search(/(?<=\n)\/[ \t\r]*(?:\n|$)/) : -1;
    const end = whole ? (slash < 0 ? sql.length : start + slash) : semicolon;
    const code = masked.slice(start, end);
    const parameters = [...(TRIGGER.test(code) ? [] : code.matchAll(PARAMETER))].map(
      ({ 0: written, 1: name = '', index }) => ({ name, start: start + index, end: start + index + written.length }),
    );
    if (code.trim()) statements.push({ start, end, code, parameters });
    start = end + 1;
  }
  return statements;
}

/** The text with spaces in place of comments, and underscores in place of what is quoted. */
export function maskSql(sql: string, dialect: DialectName): string {
  const line = dialect === 'mysql' ? String.raw`(?:--(?=\s|$)|#)` : '--';
  const nests = dialect === 'postgres' || dialect === 'mssql';
  const quoted = QUOTED[dialect].map(({ source }) => source).join('|');
  const next = new RegExp(
    String.raw`(?<name>${NAME_PARAMETER.source})|(?<comment>${line}[^\r\n]*|/\*)|${quoted}`,
    'gis',
  );
  let masked = '';
  for (let found = next.exec(sql); found; found = next.exec(sql)) {
    // Two of them would pass for PostgreSQL's dollar quotes.
    if (found.groups?.name) continue;
    if (found[0] === '/*') next.lastIndex = commentEnd(sql, next.lastIndex, nests);
    masked +=
      sql.slice(masked.length, found.index) + (found.groups?.comment ? ' ' : '_').repeat(next.lastIndex - found.index);
  }
  return masked + sql.slice(masked.length);
}

function commentEnd(sql: string, from: number, nests: boolean): number {
  const marks = nests ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}
