import { once } from 'node:events';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { Changes, ChangeTopic } from './workspace.ts';

/** Changes within this interval are sent as one message. */
const GATHER_MS = 200;

/** Server-sent events: the name of each topic that has changed. */
export function streamChanges(context: Context, changes: Changes): Response {
  const response = streamSSE(context, async (stream) => {
    const waiting = new Set<ChangeTopic>();
    const tell = (topic: ChangeTopic): void => {
      if (waiting.has(topic)) return;
      waiting.add(topic);
      setTimeout(() => {
        waiting.delete(topic);
        void stream.writeSSE({ data: topic });
      }, GATHER_MS);
    };
    changes.on('change', tell);
    await stream.write('retry: 1000\n\n');
    const gone = new AbortController();
    stream.onAbort(() => gone.abort());
    if (!stream.aborted) await once(changes, 'close', gone).catch(() => undefined);
    changes.off('change', tell);
  });
  // Otherwise a closing server would wait for this connection to time out.
  response.headers.set('Connection', 'close');
  return response;
}
