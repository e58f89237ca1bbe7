import { DeleteObjectsCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { stagePrefix } from '#model/resources.ts';
import type { Storage } from '../storage.ts';
import { S3Store } from './s3/store.ts';

/** `bucket` is the stack's own. A connection's bucket may be in any region. */
export function awsStorage(bucket: string, client = new S3Client({ followRegionRedirects: true })): Storage {
  return {
    bucket,
    files: (connection) => new S3Store(client, connection.bucket ?? bucket, connection.prefix),
    stage: (runId) => new S3Store(client, bucket, stagePrefix(runId)),
    async emptyStage(runId) {
      const pages = paginateListObjectsV2({ client }, { Bucket: bucket, Prefix: stagePrefix(runId) });
      for await (const { Contents = [] } of pages) {
        if (Contents.length === 0) continue;
        const Delete = { Objects: Contents.map(({ Key }) => ({ Key })), Quiet: true };
        const [failure] = (await client.send(new DeleteObjectsCommand({ Bucket: bucket, Delete }))).Errors ?? [];
        if (failure) throw new Error(`S3 did not delete ${failure.Key}: ${failure.Message}`);
      }
    },
  };
}
