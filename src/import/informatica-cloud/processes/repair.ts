import type { CompileError, ImportContext } from '../../asset.ts';
import { assigning, blockBranch, blocksOf, todo, type WrittenStep } from '../../steps.ts';

/** The errors that come of steps standing in a parallel branch. */
const IN_PARALLEL = /^(parallel-conflict|jump-across|misplaced)$/;

interface Found {
  readonly list: WrittenStep[];
  readonly index: number;
  readonly step: WrittenStep;
  /** From the step to the error. */
  readonly path: CompileError['path'];
}

/**
 * Turns the smallest possible part of a step into a `todo`. It inserts only after the error, so earlier paths stay
 * valid.
 */
export function repairStep(steps: WrittenStep[], flaw: CompileError, context: ImportContext): boolean {
  const around = stepsAround(steps, flaw);
  const found = around.at(-1);
  if (!found) return false;
  const parallel = around.findLast(({ step }) => step.parallel);
  if (parallel && IN_PARALLEL.test(flaw.code)) return inTurn(parallel, context);

  const { list, index, step, path } = found;
  const [key, member] = path;
  const reason = `${step.name ? `${step.name}: ` : ''}${flaw.message}`;
  const marker = (original: unknown): WrittenStep =>
    key === 'allow'
      ? todo(context, 'missing-dependency', 'It runs a task by a computed name, and the export has no task.', original)
      : todo(context, 'step-not-converted', reason, original);
  if (step.todo || key === undefined || !(key in step)) return false;
  if (step.decide) {
    const branch = step.decide[Number(member)];
    if (!branch?.when || branch.when === 'true()') return false;
    blockBranch(branch, marker({ when: branch.when }));
  } else if (step.assign) {
    const pairs = Object.entries(step.assign);
    const at = pairs.findIndex(([target]) => target === member);
    if (at < 0) return false;
    const [head, ...rest] = [
      ...assigning(pairs.slice(0, at)),
      marker(assigning(pairs.slice(at, at + 1))[0]),
      ...assigning(pairs.slice(at + 1)),
    ];
    list.splice(index, 1, { name: step.name, description: step.description, ...head }, ...rest);
  } else {
    const { name, description, into, catch: handlers, ...original } = step;
    list[index] = { name, description, ...marker(original), into, catch: handlers };
  }
  return true;
}

/** Runs parallel branches sequentially, which is one of their valid orders. */
function inTurn({ step }: Found, context: ImportContext): boolean {
  const name = step.name ? `"${step.name}"` : 'a parallel step';
  context.remark('changed-timing', `The branches of ${name} run in turn, since they share a field or leave the step.`);
  step.do = blocksOf(step).flat();
  delete step.parallel;
  return true;
}

/** Outermost first. None if the path has been changed by an earlier repair. */
function stepsAround(steps: WrittenStep[], { path }: CompileError): Found[] {
  const found: Found[] = [];
  let value: unknown = { steps };
  let lists = [steps];
  for (const [depth, key] of path.entries()) {
    const list = lists.find((each) => each === value);
    const step = list?.[Number(key)];
    value = Reflect.get(Object(value), key);
    if (value === undefined) return [];
    if (!list || !step) continue;
    found.push({ list, index: Number(key), step, path: path.slice(depth + 1) });
    lists = blocksOf(step);
  }
  return found;
}
