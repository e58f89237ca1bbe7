import type { Element } from 'slimdom';
import { operand } from '../../formulas.ts';
import { placeholder } from '../../placeholders.ts';
import { isQuery } from '../../sql.ts';
import { assigning, type ConvertedStep } from '../../steps.ts';
import { renameFields } from './references.ts';
import type { ProcessScope } from './scope.ts';
import type { SqlRequest } from './sql-request.ts';
import type { BoundRequest } from './sql-requests.ts';

/** The `params` of a request's statement; for a batch, a list of them. */
export function sqlValues({ values, lets, loop }: SqlRequest, scope: ProcessScope): unknown {
  const formula = (...parts: string[]): string => `= ${renameFields(parts.join('\n'), scope)}`;
  if (loop) {
    const members = values.map(([name, xquery]) => `'${name}': ${operand(xquery)}`);
    return formula(lets, `${loop.replace(/\n\s+/g, '\n')} map { ${members.join(', ')} }`);
  }
  const usesLets = (xquery: string): boolean => /\$(?!(input|output|temp)\.)/.test(xquery);
  return Object.fromEntries(values.map(([name, xquery]) => [name, formula(usesLets(xquery) ? lets : '', xquery)]));
}

/** An `execSQL` step. Its answer keeps the original's shape: a `row` for each row, or for each change its `updatedRows`. */
export function dataAccess(element: Element, request: BoundRequest, scope: ProcessScope): ConvertedStep {
  const { sql, field, loop, maxRows } = request;
  const connection = placeholder(request.database, 'database', scope.context);
  const values = field ? `= $${scope.read('temp', field.slice('temp.'.length)).path}` : sqlValues(request, scope);
  const answer = scope.wanted('output', 'dataAccessResponse');
  const into = answer && scope.fieldFor(element, 'result');
  const reads = isQuery(sql);
  const call = `${connection}.${reads ? 'query' : 'execute'}`;
  const answering = (rows: string): ConvertedStep['after'] => assigning(answer ? [[answer, { row: `= ${rows}` }]] : []);
  if (!loop) {
    const rows = maxRows > 0 ? `subsequence($${into}, 1, ${maxRows})` : `$${into}`;
    const main = { call, with: { sql, params: request.values.length > 0 ? values : undefined }, into };
    return { main, after: answering(reads ? rows : `map { 'updatedRows': $${into}.count }`) };
  }
  scope.context.remark('changed-timing', 'Each item of an SQL batch is committed by itself.');
  const [item, iteration] = [scope.fieldFor(element, 'item'), scope.fieldFor(element, 'iteration')];
  const main = {
    forEach: values,
    as: item.slice('temp.'.length),
    steps: [{ call, with: { sql, params: `= $${item}` }, into: answer && iteration }],
    collect: answer && `= map { 'updatedRows': $${iteration}.count }`,
    into,
  };
  return { main, after: answering(`$${into}`) };
}
