import { setTimeout as sleep } from 'node:timers/promises';
import { isOnThisMachine } from '#model/connection.ts';
import { type PollEvent, type Watch, watchesOf } from '#model/file-triggers.ts';
import type { Platform } from '#platform/platform.ts';

/** A real server is polled less often, and still less after a failure: it may lock out a login that keeps failing. */
const PAUSE_MS = { folder: 1000, server: 10_000, failure: 60_000 };

/** Polls the connections that file triggers name, through the function that does so on AWS. Returns a function that stops it. */
export function watchFiles(platform: Platform): () => Promise<void> {
  const watches = watchesOf(platform.manifest);
  if (watches.length === 0) return async () => {};
  const stop = new AbortController();
  const handler = import('#lambdas/watch-files/handler.ts').then(({ createHandler }) => createHandler(platform));

  async function keepPolling({ connection }: Watch): Promise<void> {
    const isServer = !isOnThisMachine(connection);
    let logged: string | undefined;
    while (!stop.signal.aborted) {
      const event: PollEvent = { poll: connection.name };
      const failure = await (await handler)(event).then(
        () => undefined,
        (error: Error) => error.message,
      );
      if (failure && failure !== logged)
        platform.log.error(`The file trigger on ${connection.name} failed, and will try again: ${failure}`);
      logged = failure;
      const pause = PAUSE_MS[!isServer ? 'folder' : failure ? 'failure' : 'server'];
      await sleep(pause, undefined, { signal: stop.signal }).catch(() => {});
    }
  }

  const polling = Promise.all(watches.map(keepPolling));
  return async () => {
    stop.abort();
    await polling;
  };
}
