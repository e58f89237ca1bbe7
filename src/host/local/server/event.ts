import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { GatewayEvent } from '#lambdas/gateway/request.ts';
import { INPUT_BYTES } from '#model/limits.ts';

/** The request as API Gateway would hand it to the gateway. There is no stage. */
export async function toEvent(request: IncomingMessage): Promise<GatewayEvent> {
  const { method = 'GET', headers } = request;
  // curl sends é as it is typed, and Node hands each of its bytes over as a character.
  const url = (request.url ?? '/').replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  const requestTimeEpoch = Date.now();
  const mark = url.indexOf('?');
  const path = mark < 0 ? url : url.slice(0, mark);
  const hasBody = 'content-length' in headers || 'transfer-encoding' in headers;
  return {
    httpMethod: method,
    path,
    headers: forwarded(headers),
    multiValueQueryStringParameters: mark < 0 ? null : byName(new URLSearchParams(url.slice(mark))),
    body: hasBody ? (await readBody(request)).toString('base64') : null,
    isBase64Encoded: hasBody,
    requestContext: { domainName: headers.host ?? '', path, requestTimeEpoch },
  };
}

function forwarded(headers: IncomingHttpHeaders): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) if (typeof value === 'string') texts[name] = value;
  texts['x-forwarded-proto'] = 'http';
  return texts;
}

function byName(query: URLSearchParams): Record<string, string[]> {
  const lists = new Map<string, string[]>();
  for (const [name, value] of query) {
    if (!lists.has(name)) lists.set(name, []);
    lists.get(name)?.push(value);
  }
  return Object.fromEntries(lists);
}

/** Stops at the first piece past the limit, which is enough for the gateway to refuse it. The rest is dropped. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (): void => {
      request.off('data', keep).off('end', finish);
      resolve(Buffer.concat(chunks));
    };
    const keep = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > INPUT_BYTES) finish();
    };
    request.on('data', keep).on('end', finish).on('error', reject);
  });
}
