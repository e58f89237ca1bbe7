// The entry of a thread that evaluates one formula.
import { parentPort, workerData } from 'node:worker_threads';
import { createHandler } from '#lambdas/evaluate/handler.ts';
import { contextOf } from '../functions.ts';

const { manifest, key, event } = workerData;
const evaluate = createHandler({
  manifest,
  secrets: { read: async () => key },
  log: { info: console.error, error: console.error },
});
await evaluate(event, contextOf('evaluate')).then(
  (value) => parentPort?.postMessage({ value }),
  ({ name, message }: Error) => parentPort?.postMessage({ error: { name, message, stack: '' } }),
);
