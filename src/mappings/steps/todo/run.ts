import { FaultError } from '#model/fault.ts';
import type { StepKeys, StepPlan } from '#model/mapping-steps.ts';
import { inStep } from '../../engine/failure.ts';

export function todo({ reason }: StepKeys['todo']): never {
  throw new FaultError('Todo', `This is still to be written. ${reason}`);
}

/** A mapping that is not finished does nothing at all, wherever its `todo` stands. */
export async function refuseUnfinished(steps: readonly StepPlan[]): Promise<void> {
  const unfinished = steps.find((step) => step.kind === 'todo');
  if (unfinished) await inStep(unfinished.label, async () => todo(unfinished.keys));
}
