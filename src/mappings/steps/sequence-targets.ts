import { type Node, parse } from '#expressions/parse.ts';
import { type Formula, linksOf, type StepKeys, type StepPlan } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';

/** `number`: the sequence's number, or a greater one made from it. `computed`: anything else that follows from it. */
type Relation = 'number' | 'computed';

/** By lower-case name: the fields that follow from a sequence's number. */
type Lineage = ReadonlyMap<string, Relation>;

export interface SequenceTarget {
  readonly target: StepKeys['write']['target'];
  readonly column: string;
  readonly relation: Relation;
}

/** The columns to which a mapping writes the numbers of one of its `sequence` steps. */
export function targetsOf(steps: readonly StepPlan[], sequence: StepKeys['sequence']): SequenceTarget[] {
  const lineages: Lineage[] = [];
  const found: SequenceTarget[] = [];
  for (const step of steps) {
    const given: Lineage = new Map(linksOf(step).flatMap((link) => [...(lineages[link.step] ?? [])]));
    lineages.push(step.keys === sequence ? new Map([[sequence.field.toLowerCase(), 'number']]) : after(step, given));
    if (step.kind !== 'write') continue;
    const { target } = step.keys;
    const written =
      target.fields?.map(({ name, formula }) => [name, relationOf(parse(formula), given)] as const) ??
      [...given].filter(([name]) => matchName(name, target.exclude) === undefined);
    for (const [column, relation] of written) if (relation) found.push({ target, column, relation });
  }
  return found;
}

function after(step: StepPlan, given: Lineage): Lineage {
  const lineage = new Map(given);
  const set = (name: string, relation: Relation | undefined): void =>
    void (relation ? lineage.set(name.toLowerCase(), relation) : lineage.delete(name.toLowerCase()));
  const derive = ({ name, formula }: { name: string; formula: Formula }): void =>
    set(name, relationOf(parse(formula), lineage));
  if (given.size === 0) return lineage;
  switch (step.kind) {
    case 'derive':
      for (const field of [...step.keys.variables, ...step.keys.fields]) derive(field);
      break;
    case 'aggregate':
      for (const field of step.keys.fields) derive(field);
      break;
    case 'rename':
      for (const old of Object.values(step.keys.names)) set(old, undefined);
      for (const [name, old] of Object.entries(step.keys.names)) set(name, given.get(old.toLowerCase()));
      break;
    case 'join':
      for (const [name, relation] of given) set(step.keys.prefix + name, relation);
      break;
    case 'normalize':
      for (const [name, repeats] of Object.entries('fields' in step.keys ? step.keys.fields : {}))
        set(name, weakest(repeats.map((each) => given.get(each.toLowerCase()))));
      break;
    case 'sequence':
      set(step.keys.field, undefined);
      break;
    default:
  }
  return lineage;
}

/** Functions that give one of their arguments, or the same number in another type. */
const KEEPS_NUMBER = /^(IIF|DECODE|NVL|IFNULL|COALESCE|TO_(INTEGER|BIGINT|DECIMAL|CHAR)|MIN|MAX|FIRST|LAST)$/i;

function relationOf(node: Node, lineage: Lineage): Relation | undefined {
  if (!('operands' in node))
    return node.kind === 'name' || node.kind === 'quoted' ? lineage.get(node.text.toLowerCase()) : undefined;
  const isChoice = node.kind === 'call' && node.name.text.toUpperCase() === 'IIF';
  const relation = weakest(node.operands.slice(isChoice ? 1 : 0).map((operand) => relationOf(operand, lineage)));
  const keepsNumber =
    node.kind === 'brackets' ||
    (node.kind === 'call' && KEEPS_NUMBER.test(node.name.text)) ||
    (node.kind === 'operation' && ['+', '*'].includes(node.operator));
  return relation && (keepsNumber ? relation : 'computed');
}

function weakest(relations: readonly (Relation | undefined)[]): Relation | undefined {
  return relations.includes('computed') ? 'computed' : relations.find((relation) => relation);
}
