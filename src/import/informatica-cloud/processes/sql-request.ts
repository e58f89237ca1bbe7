import { parseXmlDocument } from 'slimdom';
import { Names } from '../../names.ts';
import { isQuery } from '../../sql.ts';

/** What a formula asks of the Data Access Service, taken apart into literal SQL and the formulas of its values. */
export interface SqlRequest {
  /** With a `:name` for each `?`. */
  readonly sql: string;
  /** Each name with its XQuery, which may use the variables of `lets` and `loop`. */
  readonly values: readonly (readonly [name: string, xquery: string])[];
  /** The `let … return` that stands before the request. */
  readonly lets: string;
  /** Of a batch: the `for … return` that gives one set of values for each time that the statement runs. */
  readonly loop: string | undefined;
  readonly maxRows: number;
  /** As it is written: text, or a `{formula}`. */
  readonly dataSource: string;
}

const REQUEST = /^(let\s[\s\S]*\breturn)?\s*<(\w+)>([\s\S]*)<\/\2>$/;
const BATCH = /^\{\s*(for\s[^<]*\breturn)\s*<parameterBatch>([\s\S]*)<\/parameterBatch>\s*\}$/;

/** Matches a `?`, and the comments and quoted text in which a `?` is not a parameter. */
const MARK = /--.*|\/\*[\s\S]*?\*\/|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|\?/g;

/** Undefined if its SQL is computed, or it asks for what a database connection does not do. */
export function readRequest(xquery: string): SqlRequest | undefined {
  const [, lets = '', , content = ''] = REQUEST.exec(xquery.trim()) ?? [];
  const request = new Markup(content);
  const [body, ...further] = request.take('sqlStatement');
  const [dataSource = ''] = request.take('dataSource');
  if (body === undefined || further.length > 0 || request.rest || /\b(for|where)\s+\$/.test(lets)) return undefined;

  const statement = new Markup(body);
  const [text = '', maxRows = '', columnCase = ''] = ['statement', 'maxRows', 'columnCase'].map(
    (name) => statement.take(name)[0],
  );
  for (const name of ['statementId', 'hasResultSet', 'includeMetadata', 'maxWaitSeconds']) statement.take(name);
  const [, loop, batch] = BATCH.exec(statement.rest) ?? [];
  const listed = new Markup(batch ?? statement.rest);
  const values = listed.take('parameter').map(formulaOfParameter);
  const isPlain = text && !/[{}]/.test(text) && /^\d*$/.test(maxRows) && /^(unchanged)?$/.test(columnCase);
  const bound = isPlain && !listed.rest ? withNames(text) : undefined;
  if (bound?.names.length !== values.length || values.includes('')) return undefined;
  if (loop && isQuery(bound.sql)) return undefined;
  const named = bound.names.map((name, index) => [name, values[index] ?? ''] as const);
  return { sql: bound.sql, values: named, lets, loop, maxRows: Number(maxRows), dataSource };
}

/** The content of an element constructor. Elements are consumed from it, and nothing should remain. */
class Markup {
  constructor(public rest: string) {}

  take(name: string): string[] {
    const pattern = new RegExp(`<${name}(?:/>|>([\\s\\S]*?)</${name}>)`, 'g');
    const contents = [...this.rest.matchAll(pattern)].map(([, content = '']) => content.trim());
    this.rest = this.rest.replace(pattern, '').trim();
    return contents;
  }
}

/** Empty for a binary value or an attachment. */
function formulaOfParameter(content: string): string {
  const parameter = new Markup(content);
  const [type = 'string'] = parameter.take('sqlType');
  const [data] = parameter.take('data');
  if (data === undefined || parameter.rest || !/^(string|clob|byte|short|int|long|float|double|date)$/.test(type))
    return '';
  const isText = /string|clob/.test(type);
  const lone = /^\{([^{}]+)\}$/.exec(data)?.[1]?.trim();
  if (lone) return isText ? `string(${lone})` : lone;
  if (!isText && /^(-?\d+(\.\d+)?)?$/.test(data)) return data || '()';
  return /[{}<']/.test(data) ? `string(<data>${data}</data>)` : `'${data}'`;
}

/** Each value is named after its column, where the statement shows that. */
function withNames(markup: string): { sql: string; names: string[] } | undefined {
  if (/<(?!!\[CDATA\[)|&(?!(lt|gt|amp|quot|apos|#x?[\da-f]+);)/i.test(markup)) return undefined;
  const text = parseXmlDocument(`<sql>${markup}</sql>`).documentElement?.textContent ?? '';
  const columns = /^insert\b[^(]*\(([^()]*)\)\s*values\s*\([\s?,]*\)\s*;?$/i.exec(text)?.[1]?.split(',');
  const taken = new Names();
  const names: string[] = [];
  const sql = text.replace(MARK, (found, at: number) => {
    if (found !== '?') return found;
    const before = columns?.[names.length] ?? text.slice(Math.max(0, at - 80), at);
    const column = (columns ? /([A-Za-z]\w*)\W*$/ : /([A-Za-z]\w*)[\]"`]?\s*[=<>]+\s*$/).exec(before)?.[1];
    names.push(taken.take(column ?? 'value'));
    return `:${names.at(-1)}`;
  });
  return { sql: sql.replace(/[ \t]+$/gm, ''), names };
}
