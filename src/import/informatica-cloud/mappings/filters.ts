import { isNumeric, isTemporal } from '#model/column-types.ts';
import { own } from '#model/names.ts';
import type { Port } from '../../dataflow/dataflow.ts';
import type { CloudObject } from './entry.ts';

const OPERATORS: Readonly<Record<string, string>> = {
  EQUALS: '=',
  NOT_EQUALS: '<>',
  LESS: '<',
  LESS_THAN: '<',
  LESS_OR_EQUALS: '<=',
  LESS_THAN_OR_EQUALS: '<=',
  GREATER: '>',
  GREATER_THAN: '>',
  GREATER_OR_EQUALS: '>=',
  GREATER_THAN_OR_EQUALS: '>=',
};

/** A simple filter's rows of field, operator and value as one condition, in a formula or in SQL. */
export function simpleCondition(
  rows: readonly CloudObject[],
  ports: readonly Port[],
  language: 'formula' | 'sql',
): string {
  return rows.map((row) => (language === 'sql' ? inSql : inFormula)(testOf(row, ports))).join(' AND ');
}

interface Test {
  readonly field: string;
  readonly operator: string;
  /** A number, a parameter or a string. */
  readonly value: string;
  /** The same, without its quotes. */
  readonly text: string;
  readonly isDate: boolean;
}

function testOf(row: CloudObject, ports: readonly Port[]): Test {
  const field = row.text('fieldName') || row.text('field') || row.at('field').name;
  const operator = row.text('operator').toUpperCase().replaceAll(' ', '_');
  const type = ports.find((port) => port.name.toLowerCase() === field.toLowerCase())?.type;
  const written = row.text('filterValue') || row.text('value');
  const isBare = /^\$|^'.*'$/.test(written) || (/^-?[\d.]+$/.test(written) && (!type || isNumeric(type)));
  const value = isBare ? written : `'${written.replaceAll("'", "''")}'`;
  return { field, operator, value, text: value.replace(/^'(.*)'$/s, '$1'), isDate: Boolean(type && isTemporal(type)) };
}

function inSql({ field, operator, value, text }: Test): string {
  const like = own({ STARTS_WITH: `${text}%`, ENDS_WITH: `%${text}`, CONTAINS: `%${text}%` }, operator);
  if (like) return `${field} LIKE '${like}'`;
  if (operator.endsWith('NULL')) return `${field} IS ${operator.includes('NOT') ? 'NOT ' : ''}NULL`;
  return `${field} ${own(OPERATORS, operator) ?? operator} ${value}`;
}

function inFormula({ field, operator, value, isDate }: Test): string {
  if (operator.endsWith('NULL')) return `${operator.includes('NOT') ? 'NOT ' : ''}ISNULL(${field})`;
  if (operator === 'STARTS_WITH') return `INSTR(${field}, ${value}) = 1`;
  if (operator === 'CONTAINS') return `INSTR(${field}, ${value}) > 0`;
  if (operator === 'ENDS_WITH') return `SUBSTR(${field}, -LENGTH(${value})) = ${value}`;
  const other = isDate && !value.startsWith('$') ? `TO_DATE(${value})` : value;
  return `${field} ${own(OPERATORS, operator) ?? operator} ${other}`;
}

/** The rows of a join's or a lookup's simple condition, as one. */
export function matchCondition(rows: readonly CloudObject[]): string {
  return rows
    .map((row) => `${row.text('leftOperand')} ${row.text('operator')} ${row.text('rightOperand')}`)
    .join(' AND ');
}
