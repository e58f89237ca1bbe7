import { unfinishedFault } from '../../engine/failure.ts';
import type { RunStep } from '../../task/work.ts';
import type { TodoPlan } from './check.ts';

/** Only a preview gets this far. */
export const run: RunStep<TodoPlan> = ({ unfinished }) => Promise.reject(unfinishedFault(unfinished));
