import { MIMEType } from 'node:util';
import { INPUT_BYTES } from '#model/limits.ts';
import { strictText } from '#model/text.ts';
import type { Request } from './request.ts';
import { inputTooLarge, refusal } from './response.ts';

export interface RequestBody {
  readonly bytes: Buffer;
  /** The whole Content-Type; empty if the caller did not say. */
  readonly declared: string;
  /** The same without its parameters, such as `application/json`. */
  readonly type: string;
  readonly charset: string | undefined;
}

export function requestBodyOf(request: Request): RequestBody {
  if (request.body.length > INPUT_BYTES) throw inputTooLarge();
  const encoding = request.header('content-encoding') ?? 'identity';
  if (encoding !== 'identity') throw refusal(415, `The body is compressed (${encoding}). Send it as it is.`);
  const declared = request.header('content-type') ?? '';
  try {
    const mime = declared ? new MIMEType(declared) : undefined;
    const charset = mime?.params.get('charset') ?? undefined;
    return { bytes: request.body, declared, type: mime?.essence ?? '', charset };
  } catch {
    throw refusal(415, `"${declared}" is not a content type.`);
  }
}

/** Drops a byte order mark. Bytes that are not of the charset are refused, never replaced. */
export function decodeText(bytes: Uint8Array, charset = 'utf-8'): string {
  try {
    return strictText(bytes, charset);
  } catch (error) {
    if (error instanceof RangeError) throw refusal(415, `The charset "${charset}" is not known. Send UTF-8.`);
    throw refusal(400, `The body is not ${charset} text. Send UTF-8, or name its charset in the Content-Type.`);
  }
}
