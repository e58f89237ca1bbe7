import PostalMime from 'postal-mime';
import { expect, test } from 'vitest';
import { faultOf, invokeStep, stepPlatform } from '#test/support/service.ts';
import { createHandler } from './handler.ts';

function mailer(files = {}) {
  const sent = [];
  const manifest = {
    mail: { from: 'Robot <robot@example.com>' },
    processes: {},
    connections: { Files: { name: 'Files', capabilities: ['files', 'bucket'], prefix: '' } },
  };
  const mail = { send: async (message, envelope) => `id-${sent.push({ raw: message.toString(), envelope })}` };
  const handler = createHandler({ ...stepPlatform(manifest, { files }), mail });
  const attempt = (email) => invokeStep(handler, { to: 'ada@example.com', subject: 'Hi', text: 'Hello', ...email });
  return {
    sent,
    fault: (email) => faultOf(attempt(email)),
    async send(email) {
      await attempt(email);
      return { ...sent.at(-1), ...(await PostalMime.parse(sent.at(-1).raw)) };
    },
  };
}

test('text, HTML and a subject in any script arrive unchanged', async () => {
  const mail = await mailer().send({ subject: 'Grüße, 世界', text: 'créée\n.\nend', html: '<p>äöü</p>' });
  expect([mail.subject, mail.text.trim(), mail.html.trim()]).toEqual(['Grüße, 世界', 'créée\n.\nend', '<p>äöü</p>']);
  expect(mail.from).toEqual({ name: 'Robot', address: 'robot@example.com' });
});

test('a bcc is in the envelope and nowhere in the message', async () => {
  const { envelope, raw } = await mailer().send({ cc: 'bo@example.com', bcc: ['hidden@example.com'] });
  expect(envelope).toEqual({
    from: 'robot@example.com',
    to: ['ada@example.com', 'bo@example.com', 'hidden@example.com'],
  });
  expect(raw).not.toContain('hidden');
});

test.each([
  'a@example.com, b@example.com',
  'a@example.com;b@example.com;',
  ' a@example.com,\n b@example.com\n',
  '"Doe, Jo" <a@example.com>; Bo <b@EXAMPLE.com>',
  'Doe, Jo <a@example.com>; Ray, Bo <b@example.com>',
  'a@example.com <a@example.com>, b@example.com',
  [['a@example.com', null, '', 'b@example.com', 'a@example.com']],
])('%j reaches two people', async (to) => {
  expect((await mailer().send({ to })).envelope.to).toEqual(['a@example.com', 'b@example.com']);
});

test.each([
  'a@example.com, nobody',
  'nobody, a@example.com',
  'a@example.com b@example.com',
  'A <a@example.com> B <b@example.com>',
  'ada king@example.com',
  'a@example..com',
  'jürgen@example.com',
  'a@example.com\r\nBcc: eve@example.com',
  'Team: a@example.com;',
  { address: 'a@example.com' },
])('%j is refused, and nothing is sent', async (to) => {
  const { fault, sent } = mailer();
  expect(await fault({ to })).toMatchObject({ code: 'Mail.Invalid', reason: expect.stringContaining('In "to"') });
  expect(sent).toEqual([]);
});

test('a domain in another script is sent in its ASCII form', async () => {
  expect((await mailer().send({ to: "o'neil+x@bücher.example" })).envelope.to).toEqual([
    "o'neil+x@xn--bcher-kva.example",
  ]);
});

test('a line break in the subject starts no header', async () => {
  const mail = await mailer().send({ subject: 'Hi\r\nBcc: eve@example.com' });
  expect(mail.bcc).toBeUndefined();
  expect(mail.subject).toBe('Hi Bcc: eve@example.com');
});

test('attachments keep their names and bytes', async () => {
  const bytes = Buffer.from([0, 255, 10, 13, 128]);
  const { attachments } = await mailer({ 'files/Files/out/März 1.csv': 'a\nb\n', 'stage/run-1/x.bin': bytes }).send({
    attach: [
      { connection: 'Files', path: 'out/März 1.csv' },
      { connection: 'Stage', path: 'x.bin' },
    ],
  });
  expect(attachments.map(({ filename, mimeType, content }) => [filename, mimeType, Buffer.from(content)])).toEqual([
    ['März 1.csv', 'text/csv', Buffer.from('a\nb\n')],
    ['x.bin', 'application/octet-stream', bytes],
  ]);
});

test.each([
  [{ attach: [{ connection: 'Files', path: 'none.csv' }] }, 'File.NotFound', /none\.csv/],
  [{ attach: [{ connection: 'Files', path: 'big' }] }, 'Mail.Invalid', /10 MB/],
  [{ text: 'é'.repeat(5_000_000) }, 'Mail.Invalid', /10 MB/],
  [{ to: null }, 'Mail.Invalid', /no recipient/],
  [{ cc: Array.from({ length: 50 }, (_, n) => `u${n}@example.com`) }, 'Mail.Invalid', /51 recipients/],
])('a message that cannot go whole is not sent (%#)', async (email, code, reason) => {
  const { fault, sent } = mailer({ 'files/Files/big': Buffer.alloc(8 * 2 ** 20) });
  expect(await fault(email)).toMatchObject({ code, reason: expect.stringMatching(reason) });
  expect(sent).toEqual([]);
});
