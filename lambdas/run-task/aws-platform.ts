import type { TaskPlatform } from '#mappings/task/work.ts';
import { awsBase, awsPlans, variable } from '#platform/aws/environment.ts';
import { awsSecrets } from '#platform/aws/secrets.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { awsTable } from '#platform/aws/table.ts';

/** The same for the function and for the job. */
export function awsTaskPlatform(): TaskPlatform {
  const base = awsBase();
  return {
    ...base,
    plans: awsPlans(),
    secrets: awsSecrets(base.manifest),
    storage: awsStorage(variable('STEPGATE_BUCKET')),
    table: awsTable(variable('STEPGATE_TABLE')),
  };
}
