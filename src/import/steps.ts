import type { ImportContext, Written } from './asset.ts';
import type { Cause } from './causes.ts';

/** A step of a process or a taskflow, as it is written. Only the keys that the importer reads back are typed. */
export interface WrittenStep extends Written {
  name?: string;
  description?: string;
  assign?: Written;
  decide?: Branch[];
  parallel?: Branch[];
  catch?: Branch[];
  do?: WrittenStep[];
  steps?: WrittenStep[];
  reply?: { readonly status: number };
}

/** A branch of a `decide` or a `parallel`, or a handler of a `catch`. */
export interface Branch extends Written {
  when?: string;
  steps?: WrittenStep[];
  otherwise?: WrittenStep[];
}

/** Notes a gap, and gives the step that marks it. */
export function todo(context: ImportContext, cause: Cause, reason: string, original?: unknown): WrittenStep {
  return { todo: context.gap(cause, reason), original };
}

/** One step, or none if there is nothing to assign. */
export function assigning(pairs: readonly (readonly [string, unknown])[]): WrittenStep[] {
  return pairs.length > 0 ? [{ assign: Object.fromEntries(pairs) }] : [];
}

/** Puts a `todo` in the place of a branch's test, so that a run that comes to the test fails. */
export function blockBranch(branch: Branch, marker: WrittenStep): void {
  branch.when = 'true()';
  branch.steps = [marker, ...(branch.steps ?? [])];
}

/** The lists of steps inside a step. */
export function blocksOf(step: WrittenStep): WrittenStep[][] {
  const branches = [step.decide, step.parallel, step.catch].flatMap((each) => each ?? []);
  const lists = [step.steps, step.do, ...branches.flatMap(({ steps, otherwise }) => [steps, otherwise])];
  return lists.filter((list) => list !== undefined);
}

/** Whether any of the steps, at any depth, is of this kind. */
export function hasStep(steps: readonly WrittenStep[], kind: string): boolean {
  return steps.some((step) => kind in step || hasStep(blocksOf(step).flat(), kind));
}

/** Whether a run can reach the end of the steps. */
export function goesOn(steps: readonly WrittenStep[]): boolean {
  const last = steps.at(-1) ?? {};
  if (['end', 'throw', 'jump', 'rethrow'].some((key) => key in last)) return false;
  return !last.decide?.at(-1)?.otherwise || blocksOf(last).some(goesOn);
}

/** What does the work of one of the original's steps. */
export interface ConvertedStep {
  readonly before?: readonly WrittenStep[];
  /** It takes the name and the `catch`. */
  readonly main: WrittenStep;
  /** The steps that run after it succeeds. */
  readonly after?: readonly WrittenStep[];
  /** The steps that run when its fault is caught, given the field that holds the fault. */
  onFault?(fault: string): WrittenStep[];
  /** A condition that holds if it has ended with a warning. */
  warned?(): string;
}
