import { posix } from 'node:path';
import { z } from 'zod';
import { type FilesPlatform, fileOpener, type OpenFiles } from '#connections/files/open.ts';
import { FaultError } from '#model/fault.ts';
import type { EmailPayload } from '#model/payloads.ts';
import { readUpTo } from '#platform/files/streams.ts';
import type { Platform } from '#platform/platform.ts';
import type { JournalPlatform } from '#runs/journal/entry.ts';
import { withSealing } from '#runs/sealing.ts';
import { type Handler, journaled, type StepAttempt, stepHandler, stepPayload } from '#runs/step-handler.ts';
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
      withSealing<EmailPayload, StepAttempt>(platform, async (email, { signal, journal }) => {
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
    const store = await openFiles(connection, email.runId);
    const content = await readUpTo(limit, await store.read(path), signal);
    if (!content) throw messageTooLarge();
    limit -= content.length;
    attachments.push({ filename: posix.basename(path), content });
  }
  return attachments;
}
