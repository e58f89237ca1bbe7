import type { StepKeys } from '#model/mapping-steps.ts';
import { type Key, keptKey } from '#platform/table.ts';

export function sequenceKey(mapping: string, { counter, shared }: StepKeys['sequence']): Key {
  if (counter === undefined) return keptKey(mapping, 'sequence');
  return keptKey(shared ? counter : mapping, `sequence ${counter}`);
}

/** The name under which a session of a PowerCenter workflow runs, and keeps its variables. */
export function sessionName(task: string, session: string): string {
  return `${task}.${session}`;
}
