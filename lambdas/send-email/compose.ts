import MailComposer from 'nodemailer/lib/mail-composer';
import { FaultError } from '#model/fault.ts';
import type { EmailPayload } from '#model/payloads.ts';
import { mailboxes } from './addresses.ts';

/** SES's limits. The size is of the encoded message, which is over a third larger than its attachments. */
const MAX_RECIPIENTS = 50;
const MESSAGE_BYTES = 10 * 2 ** 20;
export const ATTACHMENT_BYTES = MESSAGE_BYTES * 0.75;

export interface Attachment {
  readonly filename: string;
  readonly content: Buffer;
}

export interface Composed {
  readonly message: Uint8Array;
  readonly envelope: { readonly from: string; readonly to: readonly string[] };
}

export async function compose(
  sender: string | undefined,
  email: EmailPayload,
  attachments: Attachment[],
): Promise<Composed> {
  const [from] = mailboxes('mail.from', sender);
  const [to, cc, bcc] = [mailboxes('to', email.to), mailboxes('cc', email.cc), mailboxes('bcc', email.bcc)];
  const recipients = [...new Set([...to, ...cc, ...bcc].map(({ address }) => address))];
  if (!from) throw invalid('The project has no sender. Set "mail: { from: … }" in its kind: project.');
  if (recipients.length === 0) throw invalid('The e-mail has no recipient: "to" is empty.');
  if (recipients.length > MAX_RECIPIENTS) {
    throw invalid(`The e-mail has ${recipients.length} recipients, and may have ${MAX_RECIPIENTS}. Use forEach.`);
  }

  const message = await new MailComposer({
    from,
    to,
    cc,
    attachments,
    subject: email.subject ?? '',
    text: email.text ?? undefined,
    html: email.html ?? undefined,
    newline: 'windows',
    disableFileAccess: true,
    disableUrlAccess: true,
  })
    .compile()
    .build();
  if (message.length > MESSAGE_BYTES) throw messageTooLarge();
  return { message, envelope: { from: from.address, to: recipients } };
}

export function messageTooLarge(): FaultError {
  return invalid('The e-mail is larger than the 10 MB that SES takes. Its attachments may come to about 7 MB.');
}

function invalid(reason: string): FaultError {
  return new FaultError('Mail.Invalid', reason);
}
