import { STATUS_CODES } from 'node:http';
import { FaultError } from '#model/fault.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { CallSecrets } from './call-secrets.ts';
import type { HttpReply } from './http.ts';
import { bodyOrText } from './reply.ts';

const QUOTED_LENGTH = 300;

/** A fault's detail is cut to text when it is long, which would take `status` away with the body. */
const BODY_LENGTH = 2500;

/** `accept` holds statuses such as `404` and classes such as `5xx`. */
export function accepts(accept: readonly string[], status: number): boolean {
  return accept.some((each) => each === String(status) || each.toLowerCase() === `${Math.floor(status / 100)}xx`);
}

export function statusFault(reply: HttpReply, secrecy: CallSecrets): FaultError {
  const { said, detail } = describeStatus(reply, secrecy);
  return new FaultError(`Http.${reply.status}`, `${reply.url.host}${reply.url.pathname} answered ${said}`, detail);
}

/** The status and the server's own explanation as the end of a sentence, and the same as a fault's detail. */
export function describeStatus(reply: HttpReply, secrecy: CallSecrets): { said: string; detail: JsonObject } {
  const { status } = reply;
  const body = secrecy.redactor.hide(bodyOrText(reply));
  const written = typeof body === 'string' ? body : JSON.stringify(body);
  const explanation = (messageIn(body) ?? (body === null ? '' : written)).replace(/\s+/g, ' ').trim();
  const wait = retryAfter(reply);
  return {
    said: `${[status, STATUS_CODES[status]].join(' ').trim()}${explanation ? `: ${cut(explanation, QUOTED_LENGTH)}` : '.'}`,
    detail: {
      status,
      body: written.length > BODY_LENGTH ? cut(written, BODY_LENGTH) : body,
      ...(wait !== undefined && { retryAfter: Math.ceil(wait / 1000) }),
    },
  };
}

/** The server's `Retry-After`, in milliseconds. */
export function retryAfter({ headers }: HttpReply): number | undefined {
  const asked = headers['retry-after']?.trim() ?? '';
  // A date is by the server's clock.
  const now = Date.parse(headers.date ?? '') || Date.now();
  const wait = /^\d+(\.\d+)?$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - now;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function messageIn(body: Json | undefined): string | undefined {
  if (typeof body === 'string') return /<title>([^<]*)/i.exec(body)?.[1] ?? body;
  if (!isObject(body)) return undefined;
  return messageIn(body.message ?? body.error_description ?? body.detail ?? body.error ?? body.title);
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
