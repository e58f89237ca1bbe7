// Detects whether a statement's meaning depends on the rules of the session's time zone. If unsure, it says yes.

import { allRows, type DriverConnection } from '../../driver.ts';
import type { Cell } from '../../session.ts';
import { maskSql } from '../../sql-text.ts';
import { mysql } from './dialect.ts';

export interface TimestampUse {
  /** The column, view, trigger or routine that needs the zone's rules, if any does. */
  readonly needsRules: string | undefined;
  /** By position: the types of the columns that a parameter may be compared with or stored in, where that is plain. */
  readonly parameters: ReadonlyMap<number, readonly string[]>;
  /** It reaches a column that holds a date and a time. */
  readonly hasTimes: boolean;
}

interface NamedColumn {
  readonly table: string;
  readonly name: string;
  readonly type: string;
}

/** A statement, or the definition of something that it reaches. */
interface Code {
  readonly name?: string;
  readonly text: string;
  /** Its rows leave the server as they are, or go to a statement that is checked too. */
  readonly givesRows: boolean;
}

const VALUE = String.raw`(?:\?\d+|null|default|now\(\d?\)|current_timestamp(?:\(\d?\))?)`;
const TEST = String.raw`(?:[<>=!]+|like) ?${VALUE}|between ${VALUE} and ${VALUE}|in ?\((?:${VALUE},? ?)+\)|is (?:not )?null`;
/** `at > ?0`, as a whole condition or assignment. */
const PLAIN = new RegExp(
  String.raw`(?<=(?:\b(?:where|and|or|on|not|set|update)|[,(]) ?)(\w+) ?(?:${TEST})(?= ?(?:(?:and|or|where|on|order|group|limit|for|returning)\b|[,);]|$))`,
  'g',
);
const TUPLE = /\((?:[^()]|\([^()]*\))*\)/g;
const INSERT = new RegExp(
  String.raw`\b(?:insert|replace) (?:ignore |into )*(\w+) ?(?:\(([\w ,]*)\))? ?values? ?((?:${TUPLE.source} ?,? ?)+)`,
  'g',
);

/** Analyses how statements use TIMESTAMPs. Catalogue lookups are cached until the cache is cleared. */
export class TimestampFinder {
  private readonly known = new Map<string, Cell[][]>();

  constructor(private readonly connection: Pick<DriverConnection, 'read'>) {}

  forget(): void {
    this.known.clear();
  }

  async useIn(sql: string): Promise<TimestampUse> {
    const isQuery = /^[ (]*select\b/.test(normalise(sql));
    const codes: Code[] = [{ text: sql, givesRows: isQuery }];
    for (let count = 0; count < codes.length; ) {
      count = codes.length;
      for (const [kind, name, body] of await this.lookUp(DEFINITIONS, codes)) {
        if (codes.some((code) => code.name === `the ${kind} ${name}`) || (kind === 'trigger' && isQuery)) continue;
        if (kind === 'routine' && !codes.some(({ text }) => calls(text, asWord(name)))) continue;
        codes.push({ name: `the ${kind} ${name}`, text: body ?? '', givesRows: kind === 'view' });
      }
    }
    // A definition that this user may not read could affect any table.
    const hidden = codes.find(({ text }) => text === '');
    const rows = await this.lookUp(COLUMNS, codes);
    const columns = rows.map(([table, name, type]) => ({ table: asWord(table), name: asWord(name), type: `${type}` }));
    const uses = codes.map((code) => useOf(code, columns));
    const unreadable =
      hidden && (await allRows(this.connection, { text: ANY_TIMESTAMP })).length > 0 ? hidden.name : undefined;
    return {
      needsRules: uses.find(({ needsRules }) => needsRules)?.needsRules ?? unreadable,
      parameters: uses[0]?.parameters ?? new Map(),
      hasTimes: columns.some(({ type }) => type === 'datetime' || type === 'timestamp'),
    };
  }

  /** The rows of a query of the catalogue, for the objects whose names are among the words of the code. */
  private async lookUp(query: (named: NameFilter) => string, codes: readonly Code[]): Promise<Cell[][]> {
    const all = codes.map(({ text }) => text.toLowerCase()).join(' ');
    const words = [...new Set([...(all.match(/[\p{L}\p{N}_$]+/gu) ?? []), ...(all.match(/(?<=`)[^`]+(?=`)/g) ?? [])])];
    const values: string[] = [];
    const among = (column: string): string => {
      values.push(JSON.stringify(words));
      return `LOCATE(lower(JSON_QUOTE(${column})), ?)`;
    };
    const text = query((schema, name) => `(${schema} = database() OR ${among(schema)}) AND ${among(name)}`);
    const key = `${text}${values[0]}`;
    const rows = this.known.get(key) ?? (await allRows(this.connection, { text, values }));
    this.known.set(key, rows);
    return rows;
  }
}

type NameFilter = (schema: string, name: string) => string;

const COLUMNS = (
  named: NameFilter,
): string => `SELECT table_name, column_name, data_type FROM information_schema.columns
  WHERE ${named('table_schema', 'table_name')} ORDER BY ordinal_position`;

/** Rows of: kind, name, and SQL, which is empty if it is hidden. A routine's parameter counts as SQL that names its type. */
const DEFINITIONS = (
  named: NameFilter,
): string => `SELECT 'view', table_name, view_definition FROM information_schema.views
    WHERE ${named('table_schema', 'table_name')}
  UNION ALL SELECT 'trigger', trigger_name, action_statement FROM information_schema.triggers
    WHERE ${named('event_object_schema', 'event_object_table')}
  UNION ALL SELECT 'routine', specific_name, data_type FROM information_schema.parameters
    WHERE ${named('specific_schema', 'specific_name')} AND data_type = 'timestamp'
  UNION ALL SELECT 'routine', routine_name, routine_definition FROM information_schema.routines
    WHERE ${named('routine_schema', 'routine_name')}`;

const ANY_TIMESTAMP =
  "SELECT 1 FROM information_schema.columns WHERE table_schema = database() AND data_type = 'timestamp' LIMIT 1";

function asWord(name: Cell | undefined): string {
  return String(name).toLowerCase().replace(/\W/g, '_');
}

function calls(sql: string, routine: string): boolean {
  return new RegExp(String.raw`\bcall ${routine}\b|\b${routine} ?\(`).test(normalise(sql));
}

/** In lower case, with names as bare words, without their qualifiers, and with parameters numbered from 0. */
function normalise(sql: string): string {
  let count = 0;
  return maskSql(
    sql.replace(/`([^`'"]+)`/g, (_, name: string) => asWord(name)),
    mysql,
  )
    .toLowerCase()
    .replace(/[^\0-\x7f]/g, '_')
    .replace(/\b\w+\./g, '')
    .replace(/\?/g, () => `?${count++}`)
    .replace(/\s+/g, ' ')
    .trim();
}

/** A TIMESTAMP needs no zone rules if it is only selected, or used with a parameter or the current time. */
function useOf({ name, text, givesRows }: Code, named: readonly NamedColumn[]): Omit<TimestampUse, 'hasTimes'> {
  const parameters = new Map<number, string[]>();
  // An incremental read wraps its query to add a condition.
  let code = normalise(text).replace(/^select \* from \((select .*)\) \w+ where /, '$1 where ');
  const aliases = [...code.matchAll(/\b(?:(\w+)|(?:max|min)\((\w+)\)) as (\w+)/g)].flatMap(
    ([, bare, extreme, alias = '']) =>
      named.filter((column) => column.name === (bare ?? extreme)).map(({ type }) => ({ table: '', name: alias, type })),
  );
  const columns = [...named, ...aliases];
  const stamps = new Set(columns.filter(({ type }) => type === 'timestamp').map((column) => column.name));
  code = code
    .replace(INSERT, (_, table: string, list: string | undefined, tuples: string) => {
      const names = list?.match(/\w+/g) ?? columns.filter((each) => each.table === table).map((each) => each.name);
      const rows = (tuples.match(TUPLE) ?? []).map((tuple) => tuple.slice(1, -1).split(/,(?![^(]*\))/));
      return `set ${rows.flatMap((row) => row.map((value, index) => `${names[index]} = ${value.trim()}`))} `;
    })
    .replace(PLAIN, (whole, column: string) => {
      const types = columns.filter((each) => each.name === column).map(({ type }) => type);
      if (stamps.has(column) && types.some((type) => type !== 'timestamp')) return whole;
      for (const [, position] of whole.matchAll(/\?(\d+)/g)) parameters.set(Number(position), types);
      return 'true';
    })
    .replace(/\b(?:count|unix_timestamp)\((\w*)\)/g, (whole, column: string) =>
      !column || stamps.has(column) ? '1' : whole,
    );

  const isOneQuery = givesRows && code.match(/\bselect\b/g)?.length === 1 && !/\b(?:into|natural)\b/.test(code);
  if (isOneQuery) {
    const selected =
      /(?<=(?:\bselect|\bdistinct|\bby|,) ?)(?:(\w+)|(?:max|min)\((\w+)\))(?: as \w+)?(?= ?(?:(?:from|asc|desc|limit|order)\b|,|$))/g;
    code = code.replace(selected, (whole, bare: string | undefined, extreme = '', at = 0) => {
      if (!stamps.has(bare ?? extreme)) return whole;
      const before = code.slice(0, at);
      if (before.split('(').length > before.split(')').length) return whole;
      return '1';
    });
  }
  // Without a list of columns, a TIMESTAMP is read or written though it is not named.
  const unnamed =
    !isOneQuery &&
    /(?:\bselect|,) ?\*|\b(?:insert|replace) (?:ignore |into )*\w+ ?\(? ?(?:select|values?)\b/.test(code);
  const column =
    code.match(/(?<!\bas )\b\w+/g)?.find((word) => stamps.has(word)) ?? (unnamed ? [...stamps][0] : undefined);
  const converts = /\b(?:from_unixtime|unix_timestamp|time_zone)\b/.exec(code)?.[0];
  const declares = (name !== undefined || /\btemporary\b/.test(code)) && /\btimestamp\b/.test(code);
  const cause = column
    ? `the TIMESTAMP "${column}"`
    : (converts?.toUpperCase() ?? (declares ? 'a TIMESTAMP' : undefined));
  return { needsRules: cause && (name ? `${cause} in ${name}` : cause), parameters };
}
