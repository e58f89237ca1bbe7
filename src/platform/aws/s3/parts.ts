import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  type S3Client,
  UploadPartCommand,
  UploadPartCopyCommand,
} from '@aws-sdk/client-s3';

export interface Location {
  readonly Bucket: string;
  readonly Key: string;
}

/** One version of an object. */
export interface Version extends Location {
  readonly ETag: string;
  readonly Size: number;
}

export interface Condition {
  readonly IfMatch?: string;
  readonly IfNoneMatch?: '*';
}

/** Every part but the last must be 5 MiB or more. With 10,000 parts, this allows a file of 80 GB. */
export const PART_BYTES = 8 * 1024 * 1024;
const COPY_PART_BYTES = 512 * 1024 * 1024;
const COPIES_AT_ONCE = 8;

export function copySource({ Bucket, Key, ETag }: Version): { CopySource: string; CopySourceIfMatch: string } {
  return { CopySource: `${Bucket}/${Key.split('/').map(encodeURIComponent).join('/')}`, CopySourceIfMatch: ETag };
}

/** Builds `target` from `start`, which S3 copies server-side and which is `PART_BYTES` or more, followed by `rest`. */
export async function assemble(
  client: S3Client,
  target: Location,
  condition: Condition,
  start: Version,
  rest: AsyncIterable<Buffer> | readonly Buffer[],
): Promise<void> {
  const { UploadId } = await client.send(new CreateMultipartUploadCommand({ ...target, ChecksumAlgorithm: 'CRC32' }));
  const upload = { ...target, UploadId };
  // Equal parts, so that none is too small to stand before `rest`.
  const count = Math.ceil(start.Size / COPY_PART_BYTES);
  const edge = (index: number): number => Math.floor((start.Size / count) * index + 0.5);
  const copy = async (PartNumber: number): Promise<CompletedPart> => {
    const CopySourceRange = `bytes=${edge(PartNumber - 1)}-${edge(PartNumber) - 1}`;
    const command = new UploadPartCopyCommand({ ...upload, ...copySource(start), PartNumber, CopySourceRange });
    const { ETag, ChecksumCRC32 } = (await client.send(command)).CopyPartResult ?? {};
    return { PartNumber, ETag, ChecksumCRC32 };
  };
  try {
    const Parts: CompletedPart[] = [];
    while (Parts.length < count) {
      const length = Math.min(COPIES_AT_ONCE, count - Parts.length);
      Parts.push(...(await Promise.all(Array.from({ length }, (_, index) => copy(Parts.length + index + 1)))));
    }
    for await (const Body of rest) {
      const PartNumber = Parts.length + 1;
      const { ETag, ChecksumCRC32 } = await client.send(
        new UploadPartCommand({ ...upload, PartNumber, Body, ChecksumAlgorithm: 'CRC32' }),
      );
      Parts.push({ PartNumber, ETag, ChecksumCRC32 });
    }
    await client.send(new CompleteMultipartUploadCommand({ ...upload, ...condition, MultipartUpload: { Parts } }));
  } catch (error) {
    await client.send(new AbortMultipartUploadCommand(upload)).catch(() => {});
    throw error;
  }
}
