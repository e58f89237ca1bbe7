import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { bucketArn } from './names.ts';
import { allow, inBatches, withinLimit } from './statements.ts';

export interface Folder {
  readonly bucket: string;
  readonly prefix: string;
  readonly writes: boolean;
}

/** A copy includes an object's tags, so S3 refuses it to a role without the tagging permissions. */
const READ = ['s3:GetObject', 's3:GetObjectTagging'];
const WRITE = ['s3:PutObject', 's3:PutObjectTagging', 's3:DeleteObject', 's3:AbortMultipartUpload'];

export function folderGrants(folders: readonly Folder[], ownBucket: string): PolicyStatement[] {
  const patternsOf = (writing: boolean): string[] =>
    withinLimit(folders.filter(({ writes }) => writes === writing).map(({ bucket, prefix }) => `${bucket}/${prefix}*`));
  const [read, written] = [patternsOf(false), patternsOf(true)];
  const buckets = [...new Set(folders.map(({ bucket }) => bucket))].sort();
  return [
    ...allow(READ, read.map(bucketArn)),
    ...allow([...READ, ...WRITE], written.map(bucketArn)),
    ...buckets.flatMap((bucket) => listGrants(bucket, [...read, ...written])),
    ...keyGrants(buckets.filter((bucket) => bucket !== ownBucket)),
  ];
}

function listGrants(bucket: string, patterns: readonly string[]): PolicyStatement[] {
  const prefixes = patterns
    .filter((each) => each.startsWith(`${bucket}/`))
    .map((each) => each.slice(bucket.length + 1));
  // A listing from a bucket's root names no prefix at all, and so could meet no condition.
  if (prefixes.includes('*')) return allow(['s3:ListBucket'], [bucketArn(bucket)]);
  return inBatches(prefixes).flatMap((batch) =>
    allow(['s3:ListBucket'], [bucketArn(bucket)], { StringLike: { 's3:prefix': batch } }),
  );
}

/**
 * A user's bucket may be encrypted with an unknown KMS key. This allows any key, but only through S3 and for that
 * bucket.
 */
function keyGrants(buckets: readonly string[]): PolicyStatement[] {
  return inBatches(buckets.flatMap((bucket) => [bucketArn(bucket), `${bucketArn(bucket)}/*`])).flatMap((batch) =>
    allow(['kms:Decrypt', 'kms:GenerateDataKey'], ['*'], {
      StringLike: { 'kms:ViaService': 's3.*', 'kms:EncryptionContext:aws:s3:arn': batch },
    }),
  );
}
