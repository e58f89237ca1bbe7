import type { ExpressionNode } from '#expressions/parse.ts';

type LengthOf = (field: string) => number | undefined;

const SAME_LENGTH = ['LTRIM', 'RTRIM', 'UPPER', 'LOWER', 'INITCAP', 'REVERSE', 'MIN', 'MAX', 'FIRST', 'LAST'];
const FIXED_LENGTH: Readonly<Record<string, number>> = { MD5: 32, CHR: 1, ERROR: 0, ABORT: 0 };

/** The maximum length of a formula's result, or Infinity. A port that is long enough needs no truncation. */
export function longestText(node: ExpressionNode, lengthOf: LengthOf): number {
  const of = (operand: ExpressionNode | undefined): number => (operand ? longestText(operand, lengthOf) : 0);
  const total = (operands: readonly ExpressionNode[]): number =>
    operands.reduce((sum, operand) => sum + of(operand), 0);
  if (node.kind === 'text' || node.kind === 'number') return [...node.text].length;
  if (node.kind === 'name' || node.kind === 'quoted')
    return /^null$/i.test(node.text) ? 0 : (lengthOf(node.text) ?? Infinity);
  if (node.kind === 'brackets') return of(node.operands[0]);
  if (node.kind === 'operation' && node.operator === '||') return total(node.operands);
  if (node.kind !== 'call') return Infinity;

  const name = node.name.text.toUpperCase();
  const { operands } = node;
  const [first, second, third] = operands;
  if (SAME_LENGTH.includes(name)) return of(first);
  switch (name) {
    case 'CONCAT':
      return total(operands);
    case 'IIF':
      return Math.max(of(second), of(third));
    case 'DECODE':
      return Math.max(0, ...operands.filter((_, at) => at > 0 && (at % 2 === 0 || at === operands.length - 1)).map(of));
    case 'SUBSTR':
      return Math.min(of(first), countIn(third));
    case 'LPAD':
    case 'RPAD':
      return countIn(second);
    case 'TO_CHAR':
      if (!second) return of(first);
      return second.kind === 'text' && /^(YY|MM|DD|HH(24)?|MI|SS|\W)+$/i.test(second.text)
        ? second.text.replace('24', '').length
        : Infinity;
    default:
      return FIXED_LENGTH[name] ?? Infinity;
  }
}

function countIn(node: ExpressionNode | undefined): number {
  return node?.kind === 'number' ? Number(node.text) : Infinity;
}
