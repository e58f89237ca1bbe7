import type { Element } from 'slimdom';
import { Unconverted } from '../../api/service.ts';
import type { Converted, ImportContext, Members, Signature, Written } from '../../asset.ts';
import { all, attribute, first, textAt } from '../../elements.ts';
import { member } from '../../formulas.ts';
import { fieldName } from '../../names.ts';
import { type BoundSql, bindValues, isQuery, NOT_A_VALUE } from '../../sql.ts';
import { todo, type WrittenStep } from '../../steps.ts';
import { mapOf } from '../../written.ts';
import type { ExportItem } from '../envelope.ts';
import { readMembers } from '../fields.ts';
import { Attributes } from './attributes.ts';
import { databaseKeys } from './database.ts';
import { openOutputs } from './outputs.ts';
import { hasConnection } from './settings.ts';
import { Translator } from './translator.ts';

export function isSqlConnector(connector: Element): boolean {
  return (
    attribute(connector, 'plugin') === 'DAS' || all(connector, 'dasActions').some((each) => each.children.length > 0)
  );
}

/** A data access connector has no definition: its connection is a database, and its SQL goes into the steps that call it. */
export function convertSqlConnector({ element, identity }: ExportItem, context: ImportContext): Converted {
  const objects = all(element, 'objects/processObject');
  const actions = all(element, 'dasActions').flatMap(({ children }) =>
    children.map((action) => actionOf(action, element, objects, context)),
  );
  if (!hasConnection(identity, context)) {
    context.gap(
      'missing-dependency',
      'Its SQL is written into the steps that call it, and the export has no connection to it.',
    );
  }
  return {
    definitions: [],
    offers: {
      connect: (settings, own) => ({
        keys: databaseKeys(settings, own),
        offers: { actions: Object.fromEntries(actions.map((action) => action(own.name))) },
      }),
    },
  };
}

function actionOf(
  action: Element,
  connector: Element,
  objects: readonly Element[],
  context: ImportContext,
): (connection: string) => [string, Signature] {
  const original = attribute(action, 'name') ?? '';
  const input = readMembers(all(action, 'input/parameter'), context, objects);
  const output = openOutputs(readMembers(all(action, 'output/field'), context, objects));
  const signature = { name: fieldName(original), input, output };
  try {
    const translator = new Translator(new Attributes(connector), input);
    const statements = batchesOf(statementsIn(action)).map((batch) => boundSql(batch, translator));
    if (statements.length === 0) throw new Unconverted('It has no SQL statement.');
    const results = all(action, 'output/field').map((field) => resultOf(field, output, statements));
    return (connection) => [
      original,
      { ...signature, steps: (given, into) => stepsOf(connection, statements, results, given, into) },
    ];
  } catch (error) {
    if (!(error instanceof Unconverted)) throw error;
    const reason = context.gap('service-action', `${original}: ${error.message}`);
    return () => [
      original,
      { ...signature, steps: (_given, _into, caller) => [todo(caller, 'service-action', reason)] },
    ];
  }
}

function statementsIn(parent: Element): string[] {
  return parent.children.flatMap((child) => {
    if (child.localName !== 'sqlStatement') return statementsIn(child);
    const inner = ['statement', 'sqlText', 'sql'].map((name) => textAt(child, name) ?? attribute(child, name));
    return inner.find(Boolean) ?? child.textContent?.trim() ?? [];
  });
}

/** Consecutive writes are batched into one call, so that they take effect together. */
function batchesOf(statements: readonly string[]): string[][] {
  const batches: string[][] = [];
  for (const statement of statements) {
    const last = batches.at(-1);
    if (last && ![...last, statement].some(isQuery)) last.push(statement);
    else batches.push([statement]);
  }
  return batches;
}

function boundSql(batch: readonly string[], translator: Translator): BoundSql {
  const statements = batch.map((text) => translator.template(text.replace(/[\s;]+$/, '')));
  const parts = statements.flatMap((statement) => [';\n', ...statement]).slice(1);
  if (parts.some((part) => typeof part !== 'string' && part.code.includes('$connection.'))) {
    throw new Unconverted("Its SQL holds a credential or one of the connection's attributes.");
  }
  const bound = bindValues(parts);
  if (!bound) throw new Unconverted(NOT_A_VALUE);
  return bound;
}

type Result = readonly [name: string, formula: (rows: string) => string];

/** An output is the rows of the action's one query, or a column of the first row. */
function resultOf(field: Element, output: Members, statements: readonly BoundSql[]): Result {
  const { name = '', field: declared } = output[attribute(field, 'name') ?? ''] ?? {};
  if (first(field, 'xquery') || statements.filter(({ sql }) => isQuery(sql)).length !== 1) {
    throw new Unconverted(`Its output ${name} is not simply the rows of one query, or a column of them.`);
  }
  if (declared?.type === 'list') return [name, (rows) => rows];
  if (declared?.type === 'any') return [name, (rows) => `${rows}[1]`];
  const column = attribute(field, 'column') ?? attribute(field, 'property');
  if (!column) throw new Unconverted(`Its output ${name} names no column.`);
  return [name, (rows) => member(`${rows}[1]`, column)];
}

function stepsOf(
  connection: string,
  statements: readonly BoundSql[],
  results: readonly Result[],
  given: Written,
  into: string,
): WrittenStep[] {
  const calls = statements.map(({ sql, params }) => ({
    call: `${connection}.${isQuery(sql) ? 'query' : 'execute'}`,
    with: { sql, params: mapOf(params.map(([name, code]) => [name, `= ${code.replaceAll('$input.', `$${into}.`)}`])) },
    into: isQuery(sql) ? `${into}_rows` : undefined,
  }));
  const outputs = mapOf(results.map(([name, formula]) => [name, `= ${formula(`$${into}_rows`)}`]));
  return [{ assign: { [into]: given } }, ...calls, ...(outputs ? [{ assign: { [into]: outputs } }] : [])];
}
