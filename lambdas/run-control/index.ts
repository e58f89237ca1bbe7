import { variable } from '#platform/aws/environment.ts';
import { awsEvents } from '#platform/aws/events.ts';
import { awsRuns } from '#runs/aws.ts';
import { createHandler } from './handler.ts';

export const handler = createHandler({
  ...awsRuns(),
  events: awsEvents(variable('STEPGATE_BUS')),
  url: variable('STEPGATE_URL'),
});
