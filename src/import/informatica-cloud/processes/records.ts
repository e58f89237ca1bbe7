import type { Element } from 'slimdom';
import type { Written } from '../../asset.ts';
import { attribute, textAt } from '../../elements.ts';
import { type BoundSql, bindValues, NOT_A_VALUE } from '../../sql.ts';
import { type ConvertedStep, todo, type WrittenStep } from '../../steps.ts';
import { mapOf } from '../../written.ts';
import { partsOf } from './content.ts';
import { type FieldPath, typeAt } from './references.ts';
import type { ProcessScope } from './scope.ts';
import { parametersOf, settingsOf } from './values.ts';

/** `step` for the database that `Connection:Table` names, or else the `todo` that keeps it. */
function onTable(
  entity: string,
  scope: ProcessScope,
  step: (connection: string, table: string) => WrittenStep,
): WrittenStep {
  const [name = '', ...rest] = entity.split(':');
  const table = rest.join(':');
  const connection = scope.context.need('connection', { name });
  if (typeof connection === 'string') return { todo: connection, original: step(name, table) };
  if (connection.definitions[0]?.type === 'database') return step(connection.name, table);
  const reason = `The connection "${name}" is no database, so it has no table ${table}.`;
  return todo(scope.context, 'unknown-action', reason, step(name, table));
}

export function create(element: Element, scope: ProcessScope): ConvertedStep {
  const entity = textAt(element, 'entityName') ?? '';
  const row = mapOf(settingsOf(parametersOf(element, 'createInput'), scope)) ?? {};
  const main = onTable(entity, scope, (connection, table) => ({
    call: `${connection}.insert`,
    with: { table, rows: [row] },
  }));
  const created = scope.wanted('output', `Created ${entity.split(':').at(-1)}`);
  if (!created || main.todo) return { main };
  return {
    main,
    after: [todo(scope.context, 'record-update', `An insert gives no id. Set ${created} to the new row's.`)],
  };
}

/** What the original fills into the condition becomes parameters of the SQL. */
export function queryOf(
  query: Element,
  step: Element,
  target: string,
  path: FieldPath | undefined,
  scope: ProcessScope,
): WrittenStep[] {
  const [where, order] = [textAt(query, 'where'), textAt(query, 'orderBy')];
  const clauses = [where && `WHERE ${where}`, order && `ORDER BY ${order}`].filter(Boolean).join(' ');
  const bound = bindValues(partsOf(clauses, scope));
  const into = scope.fieldFor(step, 'rows');
  const from = attribute(query, 'from') ?? '';
  const main = bound
    ? onTable(from, scope, (connection, table) => ({ call: `${connection}.query`, with: selection(table, bound) }))
    : todo(scope.context, 'step-not-converted', NOT_A_VALUE, { query: `${from} ${clauses}` });
  const isList = path && typeAt(path, scope).type === 'list';
  return [{ ...main, into }, { assign: { [target]: `= $${into}${isList ? '' : '[1]'}` } }];
}

function selection(table: string, { sql, params }: BoundSql): Written {
  if (!sql) return { table };
  return { sql: `SELECT * FROM ${table} ${sql}`, params: mapOf(params.map(([name, code]) => [name, `= ${code}`])) };
}
