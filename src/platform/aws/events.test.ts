import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { expect, onTestFinished, test } from 'vitest';
import { eventsContract } from '../events.contract.ts';
import { EVENT_SOURCE } from '../events.ts';
import { awsEvents } from './events.ts';

/** PutEvents on loopback, with the stack's rule behind it. */
async function open(result = { EventId: 'id' }) {
  const entries = [];
  const server = createServer(async (request, response) => {
    entries.push(...(await json(request)).Entries);
    response.end(JSON.stringify({ Entries: [result] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const client = new EventBridgeClient({ endpoint: `http://127.0.0.1:${server.address().port}` });
  const matches = ({ EventBusName, Source, DetailType }) =>
    EventBusName === 'bus' && Source === EVENT_SOURCE && DetailType;
  return {
    events: awsEvents('bus', client),
    received: () => entries.filter(matches).map(({ Detail }) => JSON.parse(Detail)),
  };
}

eventsContract(open);

test.each([
  ['ThrottlingException', 'Platform.Busy'],
  ['AccessDeniedException', 'Platform.Failed'],
])('an entry refused with %s within a 200 is the fault %s', async (ErrorCode, name) => {
  const { events } = await open({ ErrorCode });
  await expect(events.send({ kind: 'message', id: '1', topic: 'T', message: {} })).rejects.toMatchObject({ name });
});
