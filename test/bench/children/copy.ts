// One copy by the files function.
import { json } from 'node:stream/consumers';
import { S3Client } from '@aws-sdk/client-s3';
import { createHandler } from '#lambdas/files/handler.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { localStorage } from '#platform/local/storage.ts';

const { from, to, data, sshd, s3 } = await json(process.stdin);
const [local, aws] = [localStorage(data), awsStorage('bench', new S3Client(s3))];
const closers = [];
const handler = createHandler({
  manifest: {
    processes: {},
    connections: {
      Folder: { capabilities: ['files', 'bucket'], name: 'Folder' },
      S3: { capabilities: ['files', 'bucket'], bucket: 'bench', prefix: '' },
      Sftp: { ...sshd, type: 'sftp', capabilities: ['files'], privateKey: { secret: 'key' }, hostKeys: undefined },
    },
  },
  storage: { files: (spec) => (spec.bucket ? aws : local).files(spec) },
  secrets: { read: async () => sshd.privateKey },
  endpoints: { resolve: async (spec) => spec },
  onClose: (close) => closers.push(close),
  log: console,
});
const call = (connection, action, input) =>
  handler(
    { runId: 'bench', step: action, connection, action, with: input },
    { getRemainingTimeInMillis: () => 900_000 },
  );

const start = performance.now();
await call(from, 'copy', { path: 'big', toConnection: to, ifExists: 'replace' });
const seconds = (performance.now() - start) / 1000;
const [{ size }] = await call(to, 'list', { match: 'big' });
console.log(JSON.stringify({ seconds, size, peak: process.resourceUsage().maxRSS / 1024 }));
for (const close of closers) await close();
