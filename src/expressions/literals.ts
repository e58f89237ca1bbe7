import { ANY_DATETIME, BIGINT, DOUBLE, decimal, INTEGER, MAX_PRECISION } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import type { ExpressionScope } from './scope.ts';
import { FALSE, literal, NULL, type SqlValue, TRUE } from './value.ts';

/** The update strategy constants, indexed by Informatica's numbers. */
const STRATEGIES = ['DD_INSERT', 'DD_UPDATE', 'DD_DELETE', 'DD_REJECT'];
const MOMENTS = ['SYSDATE', 'SESSSTARTTIME', 'WORKFLOWSTARTTIME'];

/** The value of a reserved word. A field that has such a name is written in double quotes. */
export function constant(word: string, scope: ExpressionScope): SqlValue | undefined {
  const name = word.toUpperCase();
  if (STRATEGIES.includes(name)) return literal(String(STRATEGIES.indexOf(name)), INTEGER);
  if (MOMENTS.includes(name)) return literal(scope.startedAt, ANY_DATETIME);
  return { NULL, TRUE, FALSE }[name];
}

/** Exact, unless it has an exponent or more digits than a decimal holds. */
export function numberLiteral(text: string): SqlValue {
  if (!Number.isFinite(Number(text))) throw new FormulaError('syntax', 'This number is too large.');
  const [whole = '', fraction = ''] = text.replace(/^0+/, '').split('.');
  const digits = Math.max(whole.length, 1) + fraction.length;
  if (/e/i.test(text) || digits > MAX_PRECISION) return literal(text, DOUBLE);
  if (fraction !== '' || digits > 18) return literal(text, decimal(digits, fraction.length));
  return literal(whole || '0', Number(whole) < 2 ** 31 ? INTEGER : BIGINT);
}
