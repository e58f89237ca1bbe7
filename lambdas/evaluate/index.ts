import { awsBase, lazySecrets } from '#platform/aws/environment.ts';
import { createHandler } from './handler.ts';

const base = awsBase();

export const handler = createHandler({ ...base, secrets: lazySecrets(base.manifest) });
