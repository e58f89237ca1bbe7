import { convert, withOffset } from '#expressions/convert.ts';
import { literal } from '#expressions/value.ts';
import { DATETIME, isWhole, isZoned, TEXT, typeName } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import type { Incremental, Source } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import { digest } from '#runs/idempotency.ts';
import { type Stored, store } from '../../engine/execute.ts';
import { evaluateSetting } from '../../engine/formulas.ts';
import { fieldOf, fieldValue, findField, type RowField, type Rows, where } from '../../engine/rows.ts';
import { takesUpdates } from '../commit/idempotence.ts';
import type { Work } from '../work.ts';
import { formatOrdinal, numberBefore, parseOrdinal, presentOf, timeBefore, type WatermarkScale } from './look-back.ts';
import { narrowed } from './narrow.ts';
import { readSeen, writeSeen } from './seen.ts';

/**
 * The rows of a source that no earlier run has taken. Rows within the look-back are read again, since some may have been
 * committed late, and those that were taken before are known by their digests. `known` counts the rows that are left out.
 */
export async function readIncrementally(
  work: Work,
  source: Source,
  incremental: Incremental,
  read: (work: Work, source: Source) => Promise<Rows>,
): Promise<{ rows: Rows; known: number }> {
  const { duck, variables } = work;
  const table =
    source.kind === 'database' && 'table' in source.query && (await evaluateSetting(work, source.query.table));
  const name = variables.nameFor(
    `${table || ('connection' in source ? source.connection : '')}.${incremental.column}`.toLowerCase(),
  );
  const { mark, window, freeSlot } = variables.position(name);
  const { parameter } = incremental;
  const bound = window?.from ?? mark ?? (parameter && String(work.parameters[parameter] ?? ''));
  const began = work.platform.now?.() ?? Date.now();
  const all = await store(
    work,
    await read(
      parameter && bound ? withParameter(work, parameter, bound) : work,
      bound ? await narrowed(work, source, incremental.column, bound) : source,
    ),
  );
  const ended = work.platform.now?.() ?? Date.now();
  if (all.count === 0) return { rows: all, known: 0 };

  const { scale, ordinal } = ordinalOf(fieldOf(all, incremental.column));
  const parse = async (text: string | null | undefined): Promise<bigint | undefined> =>
    text ? parseOrdinal(work, text, scale) : undefined;
  const [oldMark, oldFrom] = [await parse(mark), await parse(bound)];
  const present = scale === 'number' ? undefined : await presentOf(work, scale);
  const [[top, past] = []] = await duck.query(
    `SELECT max(${ordinal}), max(${ordinal}) FILTER (${ordinal} <= ${present ?? 'NULL'}) FROM (${all.sql})`,
  );
  const greatest = greater(oldMark, top ? BigInt(top) : undefined);
  const isAheadOnly = !past && oldFrom !== undefined && present !== undefined && oldFrom <= present;
  const next: { from?: bigint; history?: ReturnType<typeof numberBefore>['history'] } =
    greatest === undefined || isAheadOnly
      ? {}
      : scale === 'number'
        ? numberBefore(greatest, window, incremental, { began, ended })
        : { from: await timeBefore(work, past ? BigInt(past) : greatest, scale, incremental) };
  // Rows below the old bound have no digests, so it never goes back.
  const from = greater(oldFrom, next.from);

  const keys = await keysOf(work, source, table, incremental, all);
  const columns = digest(keys.map((field) => field.name.toLowerCase()).sort());
  const isAbove = (value: string, least: bigint | undefined): string =>
    least === undefined ? 'true' : `coalesce(${value} > ${least}, true)`;
  const mayBeKnown = mark === undefined ? 'false' : `coalesce(${ordinal} <= ${oldMark ?? 'NULL'}, ${ordinal} IS NULL)`;
  const digests = await digestsOf(work, all, keys, ordinal, `${mayBeKnown} OR ${isAbove(ordinal, from)}`);
  const isComparable = window?.seen?.columns === columns;
  const seen = await readSeen(work, name, isComparable ? window.seen : undefined);
  const same = takesUpdates(work.mapping) ? 'identity, content' : 'identity';
  // Without digests, as after a user has set the watermark, it alone says which rows were taken.
  const isNew = isComparable
    ? `${all.order} NOT IN (SELECT position FROM ${digests} SEMI JOIN (${seen}) USING (${same}))`
    : `NOT ${mayBeKnown}`;
  const fresh = `${isAbove(ordinal, oldFrom)} AND ${isNew}`;
  const count = await duck.number(`SELECT count(*) FROM (${all.sql}) WHERE ${fresh}`);

  if (!work.isPreview) {
    const both = `SELECT identity, content, ordinal FROM ${digests} UNION ALL SELECT * FROM (${seen}) ANTI JOIN ${digests} USING (identity)`;
    const within = `SELECT * FROM (${both}) WHERE ${isAbove('ordinal::HUGEINT', from)}`;
    const format = (value: bigint | undefined): string => (value === undefined ? '' : formatOrdinal(value, scale));
    variables.advance(name, {
      mark: format(greatest),
      from: format(from),
      history: next.history,
      seen:
        isComparable && count === 0
          ? window.seen
          : { id: await writeSeen(work, name, freeSlot, within), slot: freeSlot, columns },
    });
  }
  const rows = count === all.count ? all : await store(work, { ...where(duck, all, fresh), sorted: false });
  return { rows, known: all.count - count };
}

function withParameter(work: Work, name: string, bound: string): Work {
  const { constants, parameters } = work;
  const { type } = constants.parameter(name);
  // A service may take no fraction of a second.
  const text = type.kind === 'date' ? bound.slice(0, 10) : bound.replace(/\.\d+/, '');
  const value = convert(literal(text, TEXT), type);
  return {
    ...work,
    parameters: { ...parameters, [name]: /^-?\d{1,15}$/.test(text) ? Number(text) : text },
    constants: { ...constants, parameter: (each) => (each === name ? value : constants.parameter(each)) },
  };
}

function ordinalOf(field: RowField): { scale: WatermarkScale; ordinal: string } {
  const { name, sql, type } = field;
  if (isWhole(type) || (type.kind === 'decimal' && (type.scale === 0 || type.loose)))
    return { scale: 'number', ordinal: `${sql}::HUGEINT` };
  if (isZoned(type))
    return { scale: 'instant', ordinal: `epoch_us(${withOffset(fieldValue(field)).sql}::TIMESTAMPTZ)` };
  if (type.kind === 'date' || type.kind === 'datetime')
    return {
      scale: type.kind === 'date' ? 'date' : 'clock',
      ordinal: `epoch_us(${convert(fieldValue(field), DATETIME).sql})`,
    };
  throw new FaultError(
    'Data.Invalid',
    `"incremental" needs a time or a whole number, and "${name}" is ${typeName(type)}. Declare its type under "fields".`,
  );
}

/** The fields that tell a row from others with the same incremental value: the keys, the primary key, or else all. */
async function keysOf(
  { connections }: Work,
  source: Source,
  table: string | false,
  { keys }: Incremental,
  rows: Rows,
): Promise<readonly RowField[]> {
  if (keys) return keys.map((key) => fieldOf(rows, key));
  const described =
    table && source.kind === 'database' && (await (await connections.database(source.connection)).describe(table));
  const primary = (described ? described.keys : []).map((key) =>
    findField(rows, source.fields.find(({ column }) => matchName(column, [key]))?.name ?? key),
  );
  if (primary.length > 0 && primary.every((field) => field !== undefined)) return primary;
  // The same row may come again in a file of another name.
  return rows.fields.filter(({ name }) => source.kind !== 'file' || name !== source.fileNameAs);
}

/** A table of the `wanted` rows' digests. Equal rows are numbered, so that a third is new where two were taken. */
async function digestsOf(
  { duck }: Work,
  rows: Stored,
  keys: readonly RowField[],
  ordinal: string,
  wanted: string,
): Promise<string> {
  const textOf = (fields: readonly RowField[]): string => {
    const sorted = fields.toSorted((a, b) => (a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1));
    return `to_json([${sorted.map(stableText).join(', ')}])`;
  };
  const table = duck.name();
  const hashed = `SELECT ${rows.order} AS position, ${ordinal}::VARCHAR AS ordinal, md5(concat(${ordinal}, ${textOf(keys)})) AS whose,
    left(md5(${textOf(rows.fields)}), 8) AS content FROM (${rows.sql}) WHERE ${wanted}`;
  await duck.query(`CREATE TABLE ${table} AS SELECT position, ordinal, content,
    left(md5(concat(whose, row_number() OVER (PARTITION BY whose ORDER BY content, position))), 20) AS identity FROM (${hashed})`);
  return table;
}

/** The same for one value in every run, though a number's scale may follow from the other rows. */
function stableText(field: RowField): string {
  const { sql } = convert(withOffset(fieldValue(field)), TEXT);
  return field.type.kind === 'decimal' ? `regexp_replace(${sql}, '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')` : sql;
}

function greater(one: bigint | undefined, other: bigint | undefined): bigint | undefined {
  return one === undefined || (other !== undefined && other > one) ? other : one;
}
