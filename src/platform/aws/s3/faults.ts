import { S3ServiceException } from '@aws-sdk/client-s3';
import { FaultError, UNKNOWN_OUTCOME } from '#model/fault.ts';
import { badPath, changedMeanwhile, notFound } from '../../files/paths.ts';

/** Whether a conditional request lost to another writer. A request that the SDK retried may have lost to itself. */
export function isConflict(error: unknown): boolean {
  return isUnmet(error) && (error.$metadata.attempts ?? 1) === 1;
}

export function isUnmet(error: unknown): error is S3ServiceException {
  return error instanceof S3ServiceException && [409, 412].includes(error.$metadata.httpStatusCode ?? 0);
}

/** Converts an S3 or network error to a fault. Any other error stays as it is. */
export function s3Fault(error: unknown, bucket: string, path: string): unknown {
  if (!(error instanceof S3ServiceException)) {
    const broke = error instanceof Error && ('$metadata' in error || ('code' in error && error.code === 'ECONNRESET'));
    return broke ? new FaultError('Network.Failed', `The connection to S3 failed: ${error.message}.`) : error;
  }
  const { name, message, $metadata } = error;
  if (name === 'NoSuchKey') return notFound(path);
  if (name === 'KeyTooLongError') return badPath(path, 'is longer than the 1,024 bytes that S3 allows');
  if (name === 'NoSuchBucket') return new FaultError('File.Failed', `There is no bucket "${bucket}".`);
  if (isConflict(error)) return changedMeanwhile(path);
  if (isUnmet(error)) {
    const reason = `A reply from S3 was lost, and "${path}" has changed since. Look whether it holds this write before you repeat it.`;
    return new FaultError('File.Failed', reason, UNKNOWN_OUTCOME);
  }
  if (($metadata.httpStatusCode ?? 0) >= 500) return new FaultError('Platform.Busy', `S3 is busy: ${message}`);
  return new FaultError('File.Failed', `The bucket "${bucket}" refused "${path}" (${name}): ${message}`);
}
