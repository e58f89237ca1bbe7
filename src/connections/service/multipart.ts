import { posix } from 'node:path';
import { detectMimeType } from 'nodemailer/lib/mime-funcs';
import { FaultError } from '#model/fault.ts';
import { isObject, plainText } from '#model/json.ts';
import type { MultipartPart } from '#model/service.ts';
import { readUpTo } from '#platform/files/streams.ts';
import type { FileStore } from '#platform/storage.ts';
import type { Evaluate } from './evaluate.ts';
import { BODY_BYTES, BODY_MEGABYTES } from './http.ts';
import { typedText } from './json-text.ts';

export interface FileAccess {
  readonly open: (connection: string) => Promise<FileStore>;
  readonly signal?: AbortSignal;
}

/** A list repeats its part, and an unset part is left out. The body is buffered, so that it can be resent. */
export async function multipartBody(
  parts: readonly MultipartPart[],
  evaluate: Evaluate,
  { open, signal }: FileAccess,
): Promise<{ contentType: string; content: Uint8Array }> {
  const form = new FormData();
  let limit = BODY_BYTES;
  for (const { name, value, connection, filename, contentType } of parts) {
    const named = filename && plainText(await evaluate(filename));
    for (const item of [await evaluate(value)].flat().filter((each) => each !== null)) {
      const text = typedText(item, value.type.of ?? value.type);
      if (!connection && !named && !contentType && !isObject(item)) {
        form.append(name, text);
        continue;
      }
      const store = connection ? await open(connection) : undefined;
      const content = store ? await readUpTo(limit, await store.read(text), signal) : Buffer.from(text);
      if (!content) throw new FaultError('Data.TooLarge', `The files to send are larger than ${BODY_MEGABYTES} MB.`);
      limit -= content.length;
      const file = named || (connection ? posix.basename(text) : name);
      const type = contentType ?? (isObject(item) ? 'application/json' : detectMimeType(file));
      form.append(name, new Blob([content], { type }), file);
    }
  }
  const encoded = new Response(form);
  return {
    contentType: encoded.headers.get('content-type') ?? '',
    content: new Uint8Array(await encoded.arrayBuffer()),
  };
}
