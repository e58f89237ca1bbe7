import { FaultError } from '#model/fault.ts';
import { type Field, initialValue } from '#model/fields.ts';
import { describeMismatches, fitValue } from '#model/input.ts';
import type { Json, JsonObject } from '#model/json.ts';
import type { ServiceAction } from '#model/service.ts';
import type { Evaluate } from './evaluate.ts';
import type { HttpReply } from './http.ts';
import { bodyOf, bodyOrText, replyContent, replyText } from './reply.ts';
import type { CallContext } from './send.ts';
import { openEnvelope } from './soap.ts';
import { accepts, statusFault } from './status.ts';

/** `$response` in an action's formulas. */
export type ResponseValue = JsonObject & { readonly status: number; readonly body: Json };

/** Raises the fault for an error status, unless the caller accepts that status. */
export function responseOf(reply: HttpReply, { soap, response }: ServiceAction, context: CallContext): ResponseValue {
  const { status, headers } = reply;
  const enveloped = soap && openEnvelope(reply, response.body);
  if (status >= 400 && !accepts(context.accept ?? [], status)) throw statusFault(reply, context.secrecy);
  if (status >= 300) {
    const body = enveloped?.body ?? bodyOrText(reply);
    const content = replyContent(body, reply);
    return context.secrecy.redactor.hide({
      status,
      headers,
      text: reply.bytes.toString(),
      ...enveloped,
      body,
      content,
    });
  }

  const text = response.reads.includes('text') ? replyText(reply) : null;
  const read =
    enveloped?.body ?? (response.reads.includes('body') ? bodyOf(reply, response.format, response.body) : null);
  if (response.structured && !response.format && typeof read === 'string') {
    // Such as the login page of a proxy, of which every output would be null.
    const type = headers['content-type'] ?? 'text';
    throw new FaultError(
      'Data.Invalid',
      `The reply is ${type}, where JSON or XML is needed. Check the baseUrl and path.`,
    );
  }
  const body = response.body ? fitted(response.body, read, 'body') : read;
  return { status, headers, text, ...enveloped, body, content: replyContent(body, reply, response.format) };
}

/** Outputs are written for a successful reply. For an accepted error, one that cannot be computed is unset. */
export async function outputOf(action: ServiceAction, status: number, evaluate: Evaluate): Promise<JsonObject> {
  const output: [string, Json][] = [];
  for (const [name, { value, field }] of Object.entries(action.output)) {
    try {
      const found = await evaluate(value);
      output.push([name, field ? fitted(field, found, name) : found]);
    } catch (error) {
      if (status < 300 || !(error instanceof FaultError)) throw error;
      output.push([name, initialValue(field ?? value.type)]);
    }
  }
  return Object.fromEntries(output);
}

/** A part of the reply as the type that is declared for it. */
export function fitted(field: Field, found: Json, name: string): Json {
  const { value, misfits } = fitValue(field, found, name);
  if (misfits.length === 0) return value;
  throw new FaultError('Data.Invalid', `The reply does not fit its type. ${describeMismatches(misfits)}`);
}
