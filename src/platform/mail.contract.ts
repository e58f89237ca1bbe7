import { expect, test } from 'vitest';

const MESSAGE = Buffer.from('Subject: Hi\r\n\r\nGrüße\r\n');
const ENVELOPE = { from: 'robot@example.com', to: ['ada@example.com', 'bcc@example.com'] };

/** `open` gives the `mail`, and `delivered()`: each message's `text` with the recipients that it went `to`. */
export function mailContract(open) {
  test('a message goes unchanged to everyone in its envelope', async () => {
    const { mail, delivered } = await open();
    await mail.send(MESSAGE, ENVELOPE);
    expect(delivered()).toEqual([{ text: MESSAGE.toString(), to: ENVELOPE.to }]);
  });

  test('messages that are sent at once are all delivered, under ids of their own', async () => {
    const { mail, delivered } = await open();
    const ids = await Promise.all(Array.from({ length: 10 }, () => mail.send(MESSAGE, ENVELOPE)));
    expect([new Set(ids).size, delivered().length]).toEqual([10, 10]);
  });
}
