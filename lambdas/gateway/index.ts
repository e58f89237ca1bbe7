import { awsRuns } from '../runtime/platform/aws/runs.ts';
import { createHandler } from './handler.ts';

export const handler = createHandler(awsRuns());
