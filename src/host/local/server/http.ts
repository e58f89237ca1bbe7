import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { GatewayEvent } from '#lambdas/gateway/request.ts';
import { jsonError, type Response, refusal } from '#lambdas/gateway/response.ts';
import { CommandError } from '#model/command.ts';
import { messageOf } from '#model/fault.ts';
import { toEvent } from './event.ts';

export interface HttpHandlers {
  gateway(event: GatewayEvent): Promise<Response>;
  /** Takes the root, and all that is under `/console`. */
  console(request: IncomingMessage, response: ServerResponse): Promise<void>;
}

export interface Listener {
  readonly url: string;
  /** Stops accepting requests, and gives those in progress a moment to finish. */
  close(): Promise<void>;
}

/**
 * Prevents DNS rebinding: a page whose name resolves to 127.0.0.1 still sends that name. Any port is allowed, for
 * tunnels.
 */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const CONSOLE = /^\/(console(\/|$|\?)|$|\?)/;
const GRACE_MS = 2000;

/**
 * Releases the requests that arrive in one turn of the event loop together. They then take each
 * step of the gateway and the engine side by side, while its code is in the processor's cache.
 */
class RequestBatcher {
  #turn: Promise<void> | undefined;

  next(): Promise<void> {
    this.#turn ??= new Promise((resolve) => {
      setImmediate(() => {
        this.#turn = undefined;
        resolve();
      });
    });
    return this.#turn;
  }
}

export async function listen(port: number, site: HttpHandlers): Promise<Listener> {
  const batcher = new RequestBatcher();
  const server = createServer(async (request, response) => {
    await batcher.next();
    try {
      const answered = await answer(request, response, site);
      if (answered) send(response, answered, !server.listening);
    } catch (error) {
      send(response, jsonError(refusal(500, messageOf(error))), true);
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`;
    throw new CommandError(`Port ${port} ${why}. Choose another with --port, or any free one with --port 0.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const forceClose = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(forceClose);
    },
  };
}

/** Undefined if the console has answered the request. */
async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  site: HttpHandlers,
): Promise<Response | undefined> {
  if (!OWN_HOST.test(request.headers.host ?? '')) {
    return jsonError(refusal(403, 'This server answers only to the names 127.0.0.1 and localhost.'));
  }
  if (!CONSOLE.test(request.url ?? '/')) return site.gateway(await toEvent(request));
  await site.console(request, response);
  return undefined;
}

function send(response: ServerResponse, { statusCode, headers, body }: Response, isLast: boolean): void {
  if (isLast) response.shouldKeepAlive = false;
  const sized = body === '' ? headers : { 'Content-Length': Buffer.byteLength(body), ...headers };
  response.writeHead(statusCode, sized).end(body);
}
