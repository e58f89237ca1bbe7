import type { DialectName } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { splitSql } from '#model/sql-text.ts';
import { type Clock, hasOffset } from './clock.ts';
import type { Dialect, Statement } from './dialect.ts';

export interface BoundStatement extends Statement {
  /** It may leave something behind in the session, such as a setting, a lock or an open transaction. */
  readonly lingers: boolean;
  /** It commits the transaction that is open, as DDL does on MySQL and Oracle. */
  readonly commits: boolean;
  /** What stands for it in a transaction, where it would commit that: a DELETE for a TRUNCATE. */
  readonly inTransaction?: BoundStatement | undefined;
}

const LINGERS =
  /^\s*(set|use|lock|start|listen|prepare|alter\s+session|create\s+temp(orary)?|begin(\s+(work|tran\w*))?\s*$)\b/i;

const COMMIT = /^\s*commit\b/i;
const COMMITS: Readonly<Record<DialectName, RegExp>> = {
  postgres: COMMIT,
  mssql: COMMIT,
  mysql:
    /^\s*(?:(?:create|drop)\b(?!(?:\s+or\s+replace)?\s+temporary)|(?:commit|alter|rename|truncate|grant|revoke|analyze|check|optimize|repair|flush|lock|start)\b|begin(?!\s+not))/i,
  oracle: /^\s*(?:commit|create|drop|alter(?!\s+session)|rename|truncate|grant|revoke|analyze|comment|purge)\b/i,
};
const TRUNCATE = /^\s*truncate\s+(?:table\s+)?([\w$#.]+)(?:\s+(?:drop|reuse)\s+storage)?\s*$/di;

const QUERY = /^[\s(]*(?:select|with|values|table|show|declare\s+@|set\s+nocount)/i;
/** What a read-only transaction would let through. Oracle's queries cannot change rows, and SQL Server has no such mode. */
const EFFECTS: Readonly<Record<DialectName, RegExp>> = {
  postgres: /\b(?:dblink_exec|pg_logical_slot_get\w+|pg_replication_slot_advance)\b/i,
  mysql: /\binto\b/i,
  oracle: /\b(?:nextval|for\s+update|autonomous_transaction)\b/i,
  mssql:
    /(?<![@#\w])(?:insert|update|delete|merge(?!\s+join)|into|exec(?:ute)?|create|alter|drop|truncate|commit|rollback|grant|revoke|deny|dbcc|backup|kill|receive|updlock|next\s+value\s+for)\b/i,
};

/** Whether SQL changes nothing, or nothing that a read-only transaction would allow. */
export function isQuery(sql: string, dialect: DialectName): boolean {
  return splitSql(sql, dialect).every(
    ({ code }) => QUERY.test(code.replace(/^\s*;/, '')) && !EFFECTS[dialect].test(code),
  );
}

/** Where nothing tells the database a parameter's type. Anywhere else it gets text, and reads that as its column needs. */
const UNTYPED_BEFORE = /(?:[-+*/%]|\b(?:select|limit|offset|first|next|top\s*\())\s*$/i;
const UNTYPED_AFTER = /^\s*(?:[-+*/%]|as\b)/i;

/** A user's SQL as statements for the driver. Each `:name` becomes a placeholder; a list in `IN (…)` becomes several. */
export function bindSql(sql: string, params: JsonObject, dialect: Dialect, clock: Clock): BoundStatement[] {
  return splitSql(sql, dialect.name).map(({ start, end, code, parameters }) => {
    const values: Json[] = [];
    const place = (value: Json): string => dialect.placeholder(values.push(value), value);
    const placed = new Map<string, string>();
    let [text, at] = ['', start];
    for (const parameter of parameters) {
      const value = givenFor(parameter.name, params);
      const before = code.slice(Math.max(0, parameter.start - start - 80), parameter.start - start);
      const after = code.slice(parameter.end - start, parameter.end - start + 80);
      const typed = UNTYPED_BEFORE.test(before) || UNTYPED_AFTER.test(after);
      let written: string;
      if (/^\s+is\s+(not\s+)?null\b/i.test(after)) {
        written = place(value === null ? null : 1) + (dialect.name === 'postgres' ? '::text' : '');
      } else if (Array.isArray(value) && /\bin\s*\(\s*$/i.test(before)) {
        if (value.length === 0 && /\bnot\s+in\s*\(\s*$/i.test(before)) {
          throw new FaultError('Input.Invalid', `:${parameter.name} is an empty list, which SQL's NOT IN cannot take.`);
        }
        written = value.map((item) => place(plain(item))).join(', ') || 'NULL';
      } else if (dialect.instant && typeof value === 'string' && isInstant(value, before, clock)) {
        written = dialect.instant(clock.zoned(value), place);
      } else if (dialect.name === 'postgres') {
        // One placeholder for each name, so that an expression is the same in SELECT and in GROUP BY.
        const key = `${typed}${parameter.name.toLowerCase()}`;
        const asArray = Array.isArray(value) && /\b(any|all)\s*\(\s*$/i.test(before);
        written = placed.get(key) ?? place(asArray ? value : typed ? scalar(value) : plain(value));
        placed.set(key, written);
      } else {
        written = place(typed ? scalar(value) : plain(value));
      }
      text += sql.slice(at, parameter.start) + written;
      at = parameter.end;
    }
    const commits = COMMITS[dialect.name].test(code);
    const bound = { values, isUsers: true, lingers: LINGERS.test(code.trimEnd()) };
    const table = commits && TRUNCATE.exec(code)?.indices?.[1];
    const deleting = table ? `DELETE FROM ${sql.slice(start, end).slice(...table)}` : undefined;
    return {
      ...bound,
      text: (text + sql.slice(at, end)).trim(),
      commits,
      inTransaction: deleting === undefined ? undefined : { ...bound, text: deleting, commits: false },
    };
  });
}

/** Other text with an offset may be meant for a column of text. */
function isInstant(value: string, before: string, clock: Clock): boolean {
  return clock.needsOffset(value) || (hasOffset(value) && /[<>]=?\s*$/.test(before));
}

function givenFor(name: string, params: JsonObject): Json {
  const key = matchName(name, Object.keys(params));
  if (key === undefined) throw new FaultError('Input.Invalid', `"params" gives no value for :${name}.`);
  return params[key] ?? null;
}

function scalar(value: Json): Json {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** Compared with a number, MySQL's `'abc'` is 0. As text, a number is compared as its column is. */
function plain(value: Json): Json {
  return typeof value === 'number' ? String(value) : scalar(value);
}
