import { awsBase, variable } from '#platform/aws/environment.ts';
import { awsMail } from '#platform/aws/mail.ts';
import { awsSecrets } from '#platform/aws/secrets.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { awsTable } from '#platform/aws/table.ts';
import { createHandler } from './handler.ts';

const base = awsBase();

export const handler = createHandler({
  ...base,
  mail: awsMail(),
  secrets: awsSecrets(base.manifest),
  table: awsTable(variable('STEPGATE_TABLE')),
  storage: awsStorage(variable('STEPGATE_BUCKET')),
});
