import { convert } from '#expressions/convert.ts';
import { quoteText } from '#expressions/value.ts';
import type { FileFormat } from '#formats/format.ts';
import { TEXT } from '#model/column-types.ts';
import { objectOf } from '#model/fields.ts';
import { isSecretValue, mapScalars } from '#model/secret-fields.ts';
import { Redactor } from '#runs/redactor.ts';
import type { StoredRows } from '../../engine/execute.ts';
import { intake } from '../../engine/intake.ts';
import { fieldValue, findField, type RowQuery, rowsOf } from '../../engine/rows.ts';
import type { Work } from '../work.ts';

/** Rows that one step has rejected. */
export interface RejectBatch {
  readonly step: string;
  readonly rows: StoredRows;
  /** The column that holds the reason. */
  readonly why: string;
  /** The mapping rejected them on purpose, so they do not count towards `max`. */
  readonly wanted: boolean;
}

const OWN_FIELDS = ['reject_source', 'reject_line', 'reject_step', 'reject_reason'];

/** All the rejected rows as text, in the order of their sources, each with where it is from and why. */
export async function listRejects(
  work: Work,
  batches: readonly RejectBatch[],
  { maxValueLength }: FileFormat,
): Promise<RowQuery> {
  const { duck, origins, masked } = work;
  const rejectedFields = batches.flatMap(({ rows }) => rows.fields.map(({ name }) => name));
  const names = [...new Map([...OWN_FIELDS, ...rejectedFields].map((name) => [name.toLowerCase(), name])).values()];
  const fields = names.map((name) => ({ name, sql: duck.name(), type: TEXT }));
  const columns = fields.map(({ sql }) => sql);
  const [placeColumns, rowColumns] = [columns.slice(0, 2), columns.slice(2)];
  const secrets = secretsOf(work);
  const withoutSecrets = secrets && duck.define((text) => secrets.hideCredentials(text));
  const shown = (sql: string): string => {
    const safe = withoutSecrets ? `${withoutSecrets}(${sql})` : sql;
    return maxValueLength ? `left(${safe}, ${maxValueLength})` : safe;
  };
  const parts = batches.map(({ step, rows, why }, index) => {
    const values = names.slice(OWN_FIELDS.length).map((name) => {
      const field = masked.hides(step, name) ? undefined : findField(rows, name);
      return field ? shown(convert(fieldValue(field), TEXT).sql) : 'NULL';
    });
    const tell = (text: string): string => masked.reason(step, secrets?.hide(text) ?? text);
    const reason = masked.isMasking || secrets ? `${duck.define(tell)}(${why})` : why;
    const own = [rows.origin, index, rows.order, quoteText(step), shown(reason)];
    return `SELECT ${[...own, ...values].join(', ')} FROM (${rows.sql})`;
  });
  const none = `SELECT 0, 0, 0, ${rowColumns.map(() => "''").join(', ')} WHERE false`;
  const all = `(${[none, ...parts].join(' UNION ALL ')}) AS rejected(origin, batch, position, ${rowColumns.join(', ')})`;

  const wanted = await duck.query(`SELECT DISTINCT origin FROM ${all} WHERE origin IS NOT NULL`);
  const places = await origins.locate(wanted.map(([origin]) => Number(origin)));
  const placeRows = [...places].map(([origin, { name, number }]) => [`${origin}`, name, `${number}`]);
  const located = await intake(duck, ['place', ...placeColumns], [placeRows]);
  const sql = `SELECT * FROM ${all} LEFT JOIN (${located}) ON place::BIGINT = origin ORDER BY origin, batch, position`;
  return rowsOf(duck, sql, fields, () => 'origin');
}

/** The secret parameters, which a formula may have put into a field or a message. Undefined if there are none. */
function secretsOf({ mapping, parameters }: Work): Redactor | undefined {
  let redactor: Redactor | undefined;
  mapScalars(parameters, objectOf(mapping.parameters), (value, secret) => {
    if (isSecretValue(value, secret)) {
      redactor ??= new Redactor();
      redactor.addCredential(String(value));
    }
    return value;
  });
  return redactor;
}
