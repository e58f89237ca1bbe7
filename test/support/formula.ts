import { DuckDBInstance } from '@duckdb/node-api';
import { convert } from '#expressions/convert.ts';
import { lowerFormula } from '#expressions/lower.ts';
import { literal, quoteName, raisedReason } from '#expressions/value.ts';
import { defineParseFunctions } from '#mappings/engine/parse-functions.ts';
import { INTEGER, parseType, sqlType, TEXT } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';

/** Runs mapping formulas on DuckDB, with the least of an engine around them. */
export async function formulaRunner() {
  const options = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false', threads: '1' };
  const connection = await (await DuckDBInstance.create(':memory:', options)).connect();
  defineParseFunctions(connection, 'Europe/Berlin');
  await connection.run("SET TimeZone = 'Europe/Berlin'");
  const select = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();

  /**
   * The result for each row, as a file would hold it, or `fails: reason`. `fields` is like `{ 'qty integer': ['1'] }`.
   * It throws unless the SQL has the type that is claimed, and raises for exactly the rows that have a failure.
   */
  return async (formula, fields = {}, { groupedBy = undefined, call = undefined } = {}) => {
    const columns = Object.entries(fields).map(([key, values]) => {
      const [, name, type = 'text'] = /^(.+?)(?: (\S+))?$/.exec(key);
      return { name, type: parseType(type), values };
    });
    const rows = Array.from({ length: columns[0]?.values.length ?? 1 }, (_, row) =>
      [row, ...columns.map(({ type, values }) => literal(values[row], type).sql)].join(', '),
    );
    const names = ['position', ...columns.map(({ name }) => quoteName(name))];
    await connection.run(`CREATE OR REPLACE TABLE input AS FROM (VALUES (${rows.join('), (')})) AS given(${names})`);

    let from = 'input';
    let staged = 0;
    const stage = ({ sql, type }) => {
      from = `(SELECT *, ${sql} AS staged${++staged} FROM ${from})`;
      return { sql: `staged${staged}`, type };
    };
    const value = lowerFormula(formula, {
      fields: columns.map(({ name }) => name),
      field: (name) => ({ sql: quoteName(name), type: columns.find((column) => column.name === name).type }),
      parameters: ['Mark', 'Format'],
      parameter: (name) => (name === 'Mark' ? literal('15', INTEGER) : literal('DD.MM.YYYY', TEXT)),
      startedAt: '2027-02-01 06:00:00.25',
      groupedBy,
      rows: { order: () => 'position', stage, assign: () => {}, call: (made) => stage(call(made)) },
    });
    if (value instanceof FormulaError) throw value;

    const text = convert(value, TEXT).sql;
    const failure = value.failure ?? 'NULL::VARCHAR';
    const keys = groupedBy?.map(quoteName).join();
    const rest = `FROM ${from} ${groupedBy ? (keys ? `GROUP BY ${keys} ORDER BY ${keys}` : '') : 'ORDER BY position'}`;
    const [[, type]] = await select(`DESCRIBE SELECT ${value.sql} ${rest}`);
    if (type !== sqlType(value.type)) throw new Error(`${formula} is ${type}, not ${sqlType(value.type)}`);
    const results = await select(`SELECT ${failure}, CASE WHEN ${failure} IS NULL THEN ${text} END ${rest}`);
    const reasons = results.map(([reason]) => reason).filter((reason) => reason !== null);
    const raised = await select(`SELECT ${text} ${rest}`).then(
      () => undefined,
      (error) => raisedReason(error) ?? Promise.reject(error),
    );
    if ((raised === undefined) !== (reasons.length === 0)) throw new Error(`${formula} raised ${raised}: ${reasons}`);
    return results.map(([reason, result]) => (reason === null ? result : `fails: ${reason}`));
  };
}
