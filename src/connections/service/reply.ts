import { MIMEType } from 'node:util';
import { declaredEncoding } from '#formats/xml/file.ts';
import { parseXml } from '#formats/xml/parse.ts';
import { elementsToJson } from '#formats/xml/to-json.ts';
import { FaultError } from '#model/fault.ts';
import type { Field } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import { parseJson } from '#model/parse-json.ts';
import type { ReplyFormat } from '#model/service.ts';
import { strictText } from '#model/text.ts';
import type { HttpReply } from './http.ts';

/** The reply in the charset that it declares, in its header or its XML declaration, and otherwise UTF-8. */
export function replyText(reply: HttpReply): string {
  const charset = mediaType(reply)?.params.get('charset') ?? declaredEncoding(reply.bytes) ?? 'UTF-8';
  try {
    return strictText(reply.bytes, charset);
  } catch {
    const reason = `The reply cannot be read as ${charset} text. If it is a file, set "response: { format: base64 }".`;
    throw new FaultError('Data.Invalid', reason);
  }
}

/** `$response.body`. An empty reply is null, whatever its content type. `field` guides the reading of XML. */
export function bodyOf(reply: HttpReply, format = formatOf(reply), field?: Field): Json {
  if (reply.bytes.length === 0) return null;
  if (format === 'base64') return reply.bytes.toString('base64');
  const text = replyText(reply);
  if (format === 'text') return text;
  if (text.trim() === '') return null;
  if (format === 'xml') return elementsToJson([parseXml(text)], field?.fields);
  // Many services label their JSON as text or HTML, or not at all.
  if (format === undefined && !/^\s*[[{]/.test(text)) return text;
  try {
    return parseJson(text);
  } catch {
    if (format === undefined) return text;
    // The parser's message is left out: it quotes a piece of the text, which may be a piece of a secret.
    throw new FaultError('Data.Invalid', 'The reply is not valid JSON.');
  }
}

/** For an error's reply, which often comes from a proxy, and is not what its headers say. */
export function bodyOrText(reply: HttpReply): Json {
  try {
    return bodyOf(reply);
  } catch {
    return reply.bytes.toString();
  }
}

/** `$response.content`: the body, without the root element that XML has around it. */
export function replyContent(body: Json, reply: HttpReply, format = formatOf(reply)): Json {
  return format === 'xml' && isObject(body) ? (Object.values(body)[0] ?? null) : body;
}

function formatOf(reply: HttpReply): ReplyFormat | undefined {
  const suffix = mediaType(reply)?.subtype.split('+').at(-1);
  return suffix === 'json' || suffix === 'xml' ? suffix : undefined;
}

function mediaType({ headers }: HttpReply): MIMEType | undefined {
  try {
    return new MIMEType(headers['content-type'] ?? '');
  } catch {
    return undefined;
  }
}
