import type { Address, Email } from 'postal-mime';
import { z } from 'zod';
import { environmentFolder } from '#host/local/data-folder.ts';
import { HEAD_BYTES, mailIds, readMail } from '../../monitor/outbox.ts';
import { defineCall } from '../workspace.ts';

const PAGE = 50;

interface MailRow {
  readonly id: string;
  readonly subject: string;
  readonly to: string;
  readonly date?: string;
}

interface MailView extends MailRow {
  readonly from: string;
  readonly cc: string;
  readonly bcc: string;
  readonly text?: string;
  readonly html?: string;
  readonly attachments: readonly { readonly name: string; readonly size: number }[];
}

export const outbox = defineCall(
  z.object({ before: z.string().default('~') }),
  async ({ before }, { options }): Promise<{ rows: MailRow[]; more: boolean; count: number }> => {
    const data = environmentFolder(options);
    const ids = await mailIds(data);
    const older = ids.filter((id) => id < before);
    const rows = older.slice(0, PAGE).map(async (id) => rowOf(id, await readMail(data, id, HEAD_BYTES)));
    return { rows: await Promise.all(rows), more: older.length > PAGE, count: ids.length };
  },
);

export const mail = defineCall(z.object({ id: z.string() }), async ({ id }, { options }): Promise<MailView> => {
  const email = await readMail(environmentFolder(options), id);
  const { from, to = [], cc = [], text, html, headers, attachments } = email;
  const named = new Set([...to, ...cc].flatMap((each) => each.group ?? [each]).map(({ address }) => address));
  const envelope = headers.find(({ key }) => key === 'x-envelope-to')?.value.split(/,\s*/) ?? [];
  return {
    ...rowOf(id, email),
    from: addresses(from && [from]),
    cc: addresses(cc),
    text,
    html,
    bcc: envelope.filter((address) => !named.has(address)).join(', '),
    attachments: attachments.map(({ filename, content }) => ({
      name: filename ?? 'attachment',
      size: Buffer.byteLength(content),
    })),
  };
});

function rowOf(id: string, { subject = '', to, date }: Email): MailRow {
  return { id, subject, to: addresses(to), date };
}

function addresses(all: readonly Address[] = []): string {
  const mailboxes = all.flatMap((each) => each.group ?? [each]);
  return mailboxes.map(({ name, address }) => (name ? `${name} <${address}>` : address)).join(', ');
}
