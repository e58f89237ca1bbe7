import { type ExpressionNode, parse } from '#expressions/parse.ts';
import { FormulaError, orFormulaError } from '#model/formula-error.ts';
import { quoted } from '../../formulas.ts';
import type { WorkflowTask } from '../mappings/workflow.ts';
import { NOW, type WorkflowFields } from './fields.ts';

const STATUSES = ['SUCCEEDED', 'FAILED', 'ABORTED', 'STOPPED', 'DISABLED', 'NOTSTARTED', 'STARTED'];
const OPERATORS: Readonly<Record<string, string>> = {
  AND: 'and',
  OR: 'or',
  '<>': '!=',
  '^=': '!=',
  '/': 'div',
  '%': 'mod',
};
const CONSTANTS: Readonly<Record<string, string>> = {
  TRUE: 'true()',
  FALSE: 'false()',
  NULL: '()',
  SYSDATE: NOW,
};
const COUNTS: Readonly<Record<string, string>> = {
  srcsuccessrows: 'SourceRows',
  tgtsuccessrows: 'TargetRows',
  tgtfailedrows: 'ErrorRows',
  totaltranserrors: 'ErrorRows',
};
const DATE_PARTS: Readonly<Record<string, string>> = {
  YYYY: 'year',
  MM: 'month',
  DD: 'day',
  HH24: 'hours',
  MI: 'minutes',
};

const FUNCTIONS: Readonly<Record<string, (...args: string[]) => string | undefined>> = {
  IIF: (test, yes, no) => no && `(if (${test}) then ${yes} else ${no})`,
  ISNULL: (value) => `empty(${value})`,
  UPPER: (value) => `upper-case(${value})`,
  LOWER: (value) => `lower-case(${value})`,
  LENGTH: (value) => `string-length(${value})`,
  CONCAT: (a, b) => `concat(${a}, ${b})`,
  MOD: (a, b) => `(${a} mod ${b})`,
  TO_CHAR: (value, format) => (format ? `date:toChar(${value}, ${format})` : `string(${value})`),
  TO_INTEGER: (value, truncates) => (truncates ? undefined : `round(number(${value}))`),
  GET_DATE_PART(date, part = '') {
    const name = DATE_PARTS[part.slice(1, -1).toUpperCase()];
    return name && `${name}-from-dateTime(${date})`;
  },
};

/** Converts a workflow's expression to XQuery. Undefined if it uses something that only a mapping can evaluate. */
export function toXQuery(expression: string, fields: WorkflowFields): string | undefined {
  const formula = orFormulaError(() => lower(parse(expression), fields));
  return formula instanceof FormulaError ? undefined : formula;
}

function lower(node: ExpressionNode, fields: WorkflowFields): string {
  const formula = lowerNode(node, fields);
  if (formula === undefined) throw new FormulaError('syntax', 'It has no counterpart.');
  return formula;
}

function lowerNode(node: ExpressionNode, fields: WorkflowFields): string | undefined {
  const operands = (): string[] => ('operands' in node ? node.operands.map((operand) => lower(operand, fields)) : []);
  const texts = (): string[] => operands().map((each) => fields.asText(each));
  switch (node.kind) {
    case 'number':
      return node.text;
    case 'text':
      return quoted(node.text);
    case 'name':
      return STATUSES.includes(node.text.toUpperCase())
        ? quoted(node.text.toUpperCase())
        : CONSTANTS[node.text.toUpperCase()];
    case 'parameter':
      return `$${fields.variable(node.text)}`;
    case 'brackets':
      return `(${operands()[0]})`;
    case 'unary':
      return node.operator === 'NOT' ? `not(${operands()[0]})` : `${node.operator}${operands()[0]}`;
    case 'operation': {
      const sides = node.operator === '||' ? texts() : operands();
      // A decision is true or false here, and was 1 or 0.
      const isDecision = sides.some((side) => side.endsWith('_Condition'));
      const written = sides.map((side) => (isDecision && { 1: 'true()', 0: 'false()' }[side]) || side);
      return written.join(` ${OPERATORS[node.operator] ?? node.operator} `);
    }
    case 'call': {
      const name = node.name.text.toUpperCase();
      const takesText = name === 'CONCAT' || (name === 'TO_CHAR' && node.operands.length === 1);
      return FUNCTIONS[name]?.(...(takesText ? texts() : operands()));
    }
    case 'member': {
      const [owner] = node.operands;
      const task = fields.workflow.tasks.find(
        ({ name }) => owner.kind === 'builtIn' && name.toLowerCase() === owner.text.toLowerCase(),
      );
      return task && taskVariable(task, node.key.toLowerCase(), fields);
    }
    default:
      return undefined;
  }
}

function taskVariable(task: WorkflowTask, name: string, fields: WorkflowFields): string | undefined {
  const before = fields.workflow.tasks.find((each) => each.name === task.links[0]?.from);
  if (name === 'prevtaskstatus' && !task.enabled) return before && taskVariable(before, name, fields);
  if (name === 'status' || name === 'prevtaskstatus')
    return task.type === 'Start' ? "'SUCCEEDED'" : `$${fields.watch(task, 'Status')}`;
  if (name === 'errorcode') return `(if ($${fields.watch(task, 'Status')} = 'FAILED') then 1 else 0)`;
  if (name === 'condition') return `$${fields.watch(task, 'Condition')}`;
  if (task.type !== 'Session' || !task.enabled) return undefined;
  return Object.hasOwn(COUNTS, name) ? `sum($${fields.watch(task, 'Result')}.${COUNTS[name]})` : undefined;
}
