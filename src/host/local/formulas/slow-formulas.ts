import { once } from 'node:events';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { JsonObject } from '#model/json.ts';
import type { Manifest } from '#model/manifest.ts';
import { SEALING_KEY } from '#model/secrets.ts';
import type { Platform } from '#platform/platform.ts';

const ENTRY = path.join(createRequire(import.meta.url).resolve('stepgate/package.json'), '../dist/formula-thread.js');

/** How long a formula may hold the thread that answers requests. */
const INLINE_SECONDS = 0.5;
const THREADS = 4;

/**
 * A formula is synchronous and has no side effects, so a slow one is aborted and evaluated again on a worker thread.
 */
export class SlowFormulas {
  private readonly lanes: Promise<unknown>[] = Array.from({ length: THREADS }, () => Promise.resolve());

  async evaluate(
    { manifest, secrets }: Pick<Platform, 'manifest' | 'secrets'>,
    event: JsonObject,
    inline: (event: JsonObject) => Promise<unknown>,
  ): Promise<unknown> {
    try {
      return await inline({ ...event, timeoutSeconds: INLINE_SECONDS });
    } catch (error) {
      if ((error as Error).name !== 'Timeout') throw error;
      const key = await secrets.read(SEALING_KEY);
      const result = Promise.resolve(this.lanes.shift()).then(() => onThread({ manifest, key, event }));
      this.lanes.push(result.catch(() => {}));
      return result;
    }
  }
}

async function onThread(workerData: { manifest: Manifest; key: string; event: JsonObject }): Promise<unknown> {
  const thread = new Worker(ENTRY, { workerData, execArgv: [] });
  const [{ value, error }] = await once(thread, 'message').finally(() => thread.terminate());
  if (error) throw Object.assign(new Error(), error);
  return value;
}
