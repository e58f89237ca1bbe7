import { HISTORY_EVENTS, RESUME_DAYS } from '#model/limits.ts';
import { DAY_MS } from '#model/time.ts';
import { LONGEST_SECONDS } from './interpreter/flow.ts';
import type { Visit } from './interpreter/visit.ts';
import { EngineRefusal } from './refusal.ts';
import type { Row } from './store/executions.ts';

/** Refuses a redrive where AWS does, with its reasons. */
export function checkRedrivable({ status, startedAt, endedAt }: Row, visits: readonly Visit[], now: number): void {
  const refuse = (reason: string): never => {
    throw new EngineRefusal('ExecutionNotRedrivable', reason);
  };
  if (status === 'RUNNING' || status === 'SUCCEEDED') refuse(`Execution is ${status} and cannot be redriven.`);
  if (now - (endedAt ?? now) > RESUME_DAYS * DAY_MS) refuse('Execution redrivable period exceeded.');
  if (now - startedAt >= LONGEST_SECONDS.STANDARD * 1000) refuse('Execution has exceeded the max execution time.');
  // Beside the event that ended it, there must be room for the redrive's own and for one more.
  if (visits.some(({ events }) => events + 3 > HISTORY_EVENTS)) refuse('Execution history event limit exceeded.');
}
