import { expect, test } from 'vitest';

/** `open` gives `{ events, received() }`: what `start-run` has been handed since, as the `detail`s. */
export function eventsContract(open) {
  test('hands each event over whole', async () => {
    const { events, received } = await open();
    const sent = [
      { kind: 'message', id: '1', topic: 'Order Placed', message: { id: '042', text: 'é "📦"', none: null } },
      { kind: 'child', id: '2', of: 'process', name: 'P', input: {}, user: null, parent: { runId: 'r', step: 's' } },
    ];
    for (const event of sent) await events.send(event);
    expect(await received()).toEqual(sent);
  });

  test('carries a message of the largest size that a run takes', async () => {
    const { events, received } = await open();
    const event = { kind: 'message', id: '3', topic: 'T', message: { text: 'x'.repeat(200 * 1024) } };
    await events.send(event);
    expect(await received()).toEqual([event]);
  });
}
