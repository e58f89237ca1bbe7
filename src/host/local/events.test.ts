import { expect, onTestFinished, test, vi } from 'vitest';
import { eventsContract } from '#platform/events.contract.ts';
import { LocalTable } from '#platform/local/table.ts';
import { LocalEvents } from './events.ts';

function open(table = new LocalTable(':memory:')) {
  const handed = [];
  const events = new LocalEvents(table, async (event) => handed.push(event), { error: vi.fn() });
  return { events, received: () => events.delivered().then(() => handed) };
}

eventsContract(open);

test('what one process could not deliver, the next delivers once', async () => {
  const table = new LocalTable(':memory:');
  onTestFinished(() => table.close());
  const event = { kind: 'message', id: '1', topic: 'T', message: {} };
  await new LocalEvents(table, () => new Promise(() => {}), { error: vi.fn() }).send(event);
  const { events, received } = open(table);
  await events.redeliver();
  await received();
  await events.redeliver();
  expect(await received()).toEqual([event]);
});
