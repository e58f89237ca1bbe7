import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { unlessMissing } from '#host/deployed/account.ts';
import { deployedNames } from '#host/deployed-names.ts';
import { CommandError } from '#model/command.ts';
import type { Build, Manifest } from '#model/manifest.ts';

/** A build that runs may have started on. Times are in ISO form. */
export interface Release {
  readonly build: Build;
  /** When its deploy began. */
  readonly from: string;
  /** Absent if that deploy failed or was interrupted. */
  readonly live?: true;
  /** When a later release replaced it. */
  readonly until?: string;
}

/** An environment's releases that runs may still need, oldest first. */
export interface ReleaseHistory {
  read(): Promise<Release[]>;
  write(releases: readonly Release[]): Promise<void>;
  clear(): Promise<void>;
}

const VERSION = 1;

/** Stored in the environment's bucket, so that every computer that deploys shares it. */
export function releaseHistoryOf(
  manifest: Manifest,
  client = new S3Client({ region: manifest.environment.region }),
): ReleaseHistory {
  const { account: ExpectedBucketOwner } = manifest.environment;
  const place = { Bucket: deployedNames(manifest).bucket, Key: 'deploys/history.json', ExpectedBucketOwner };
  return {
    async read() {
      const found = await client.send(new GetObjectCommand(place)).catch(unlessMissing);
      if (!found?.Body) return [];
      const { version, releases } = JSON.parse(await found.Body.transformToString());
      if (version > VERSION)
        throw new CommandError('A later release of Stepgate has deployed this environment. Upgrade first.');
      return releases;
    },
    async write(releases) {
      await client.send(new PutObjectCommand({ ...place, Body: JSON.stringify({ version: VERSION, releases }) }));
    },
    async clear() {
      await client.send(new DeleteObjectCommand(place)).catch(unlessMissing);
    },
  };
}
