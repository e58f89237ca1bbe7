import { posix } from 'node:path';
import { z } from 'zod';
import { type FilesPlatform, fileOpener, type OpenFiles } from '../runtime/files/open.ts';
import { readWhole } from '../runtime/files/read-whole.ts';
import type { JournalPlatform } from '../runtime/journal/entry.ts';
import { FaultError } from '../runtime/model/fault.ts';
import type { EmailPayload } from '../runtime/model/payloads.ts';
import type { Platform } from '../runtime/platform/platform.ts';
import { withSealing } from '../runtime/sealing.ts';
import { type Attempt, type Handler, journaled, stepHandler, stepPayload } from '../runtime/step-handler.ts';
import { ATTACHMENT_BYTES, type Attachment, compose, messageTooLarge } from './compose.ts';

const emailPayload: z.ZodType<EmailPayload> = stepPayload.extend({
  to: z.json(),
  cc: z.json().optional(),
  bcc: z.json().optional(),
  subject: z.string().nullable(),
  text: z.string().nullish(),
  html: z.string().nullish(),
  attach: z.array(z.object({ connection: z.string(), path: z.string().nullable() })).optional(),
});

/** The `email` step. It sends to every recipient, or to none. */
export function createHandler(platform: FilesPlatform & JournalPlatform & Pick<Platform, 'mail'>): Handler {
  const openFiles = fileOpener(platform);
  return stepHandler(
    platform,
    emailPayload,
    journaled(
      platform,
      withSealing<EmailPayload, Attempt>(platform, async (email, { signal, journal }) => {
        const attachments = await attachmentsOf(email, openFiles, signal);
        const { message, envelope } = await compose(platform.manifest.mail?.from, email, attachments);
        signal.throwIfAborted();
        return { messageId: await platform.mail.send(message, envelope, journal) };
      }),
    ),
  );
}

async function attachmentsOf(email: EmailPayload, openFiles: OpenFiles, signal: AbortSignal): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  let limit = ATTACHMENT_BYTES;
  for (const { connection, path } of email.attach ?? []) {
    if (!path) throw new FaultError('File.BadPath', `The path of an attachment from ${connection} is empty.`);
    const content = await readWhole(await openFiles(connection, email.runId), path, { limit, signal });
    if (!content) throw messageTooLarge();
    limit -= content.length;
    attachments.push({ filename: posix.basename(path), content });
  }
  return attachments;
}
