import { type ExpressionNode, parse } from '#expressions/parse.ts';
import {
  ALL_FIELDS,
  type FieldLineage,
  type FileTarget,
  linksOf,
  type SequenceCounter,
  type StepPlan,
  type TableTarget,
} from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';

/** `number`: the sequence's number, or a greater one derived from it. `computed`: any other value derived from it. */
type Relation = 'number' | 'computed';

/** The fields derived from a sequence's number, by lower-case name. */
type Relations = ReadonlyMap<string, Relation>;

export interface SequenceTarget {
  readonly target: FileTarget | TableTarget;
  readonly column: string;
  readonly relation: Relation;
}

/** The columns to which a mapping writes the numbers of one of its `sequence` steps. */
export function targetsOf(steps: readonly StepPlan[], sequence: SequenceCounter): SequenceTarget[] {
  const byStep: Relations[] = [];
  const found: SequenceTarget[] = [];
  for (const step of steps) {
    const given: Relations = new Map(linksOf(step).flatMap((link) => [...(byStep[link.step] ?? [])]));
    byStep.push(step.sequence === sequence ? new Map([[sequence.field.toLowerCase(), 'number']]) : after(step, given));
    const { target } = step;
    if (!target) continue;
    const written =
      target.fields?.map(({ name, formula }) => [name, relationOf(parse(formula), given)] as const) ??
      [...given].filter(([name]) => matchName(name, target.exclude) === undefined);
    for (const [column, relation] of written) if (relation) found.push({ target, column, relation });
  }
  return found;
}

function after(step: StepPlan, given: Relations): Relations {
  const relations = new Map(given);
  if (given.size === 0) return relations;
  const relationFor = (field: FieldLineage): Relation | undefined => {
    if ('formula' in field) return relationOf(parse(field.formula), relations);
    if ('copies' in field) return weakest(field.copies.map((name) => given.get(name.toLowerCase())));
    const { name, dependsOn } = field;
    const follows = dependsOn === ALL_FIELDS || dependsOn.some((formula) => relationOf(parse(formula), given));
    return given.get(name.toLowerCase()) ?? (follows ? 'computed' : undefined);
  };
  for (const name of step.drops ?? []) relations.delete(name.toLowerCase());
  for (const field of step.lineage ?? []) {
    const relation = relationFor(field);
    if (relation) relations.set(field.name.toLowerCase(), relation);
    else relations.delete(field.name.toLowerCase());
  }
  const prefix = step.with && step.prefix?.toLowerCase();
  if (prefix) for (const [name, relation] of given) relations.set(prefix + name, relation);
  return relations;
}

/** Functions that give one of their arguments, or the same number in another type. */
const KEEPS_NUMBER = /^(IIF|DECODE|NVL|IFNULL|COALESCE|TO_(INTEGER|BIGINT|DECIMAL|CHAR)|MIN|MAX|FIRST|LAST)$/i;

function relationOf(node: ExpressionNode, relations: Relations): Relation | undefined {
  if (!('operands' in node))
    return node.kind === 'name' || node.kind === 'quoted' ? relations.get(node.text.toLowerCase()) : undefined;
  const isChoice = node.kind === 'call' && node.name.text.toUpperCase() === 'IIF';
  const relation = weakest(node.operands.slice(isChoice ? 1 : 0).map((operand) => relationOf(operand, relations)));
  const keepsNumber =
    node.kind === 'brackets' ||
    (node.kind === 'call' && KEEPS_NUMBER.test(node.name.text)) ||
    (node.kind === 'operation' && ['+', '*'].includes(node.operator));
  return relation && (keepsNumber ? relation : 'computed');
}

function weakest(relations: readonly (Relation | undefined)[]): Relation | undefined {
  return relations.includes('computed') ? 'computed' : relations.find((relation) => relation);
}
