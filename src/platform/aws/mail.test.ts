import { expect, test } from 'vitest';
import { faultOf, upstream } from '#test/support/service.ts';
import { mailContract } from '../mail.contract.ts';
import { awsMail } from './mail.ts';

const headers = { 'content-type': 'text/xml' };
const accepted = (_request, count) => ({
  headers,
  body: `<SendRawEmailResponse><SendRawEmailResult><MessageId>m-${count}</MessageId></SendRawEmailResult></SendRawEmailResponse>`,
});
const refused = (code, message) => ({
  status: 400,
  headers,
  body: `<ErrorResponse><Error><Type>Sender</Type><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
});

async function ses(answer = accepted) {
  const { url, requests } = await upstream(answer);
  const mail = awsMail({ endpoint: url });
  const delivered = () =>
    requests
      .map(({ body }) => new URLSearchParams(body))
      .map((form) => ({
        text: Buffer.from(form.get('RawMessage.Data'), 'base64').toString(),
        to: [...form].filter(([key]) => key.startsWith('Destinations')).map(([, address]) => address),
      }));
  const send = () => mail.send(Buffer.from('x'), { from: 'r@example.com', to: ['a@example.com', 'b@example.com'] });
  return { mail, delivered, send, requests };
}

mailContract(ses);

test('when one of two recipients is refused, both were addressed and the fault names the one', async () => {
  const { send, delivered } = await ses(() => refused('MessageRejected', 'These failed the check: b@example.com'));
  const { fault } = await faultOf(send());
  expect(fault).toMatchObject({ code: 'Mail.Refused', reason: expect.stringMatching(/nobody.*check: b@example.com/) });
  expect(delivered()).toMatchObject([{ to: ['a@example.com', 'b@example.com'] }]);
});

test('a message that was throttled is sent again', async () => {
  const { send } = await ses((request, count) =>
    count === 1 ? refused('Throttling', 'Maximum sending rate exceeded.') : accepted(request, count),
  );
  expect(await send()).toBe('m-2');
});

test('the daily quota is a refusal, and is not waited for', async () => {
  const { send, delivered } = await ses(() => refused('Throttling', 'Daily message quota exceeded.'));
  expect([(await faultOf(send())).fault.code, delivered().length]).toEqual(['Mail.Refused', 1]);
});

test('each message has a connection of its own, since a kept one may have died while the function slept', async () => {
  const { send, requests } = await ses();
  await send();
  await send();
  expect(new Set(requests.map(({ socket }) => socket)).size).toBe(2);
});

test('a message whose answer is lost is not sent again', async () => {
  const { send, delivered } = await ses(({ socket }) => socket.destroy());
  expect([(await faultOf(send())).fault.code, delivered().length]).toEqual(['Network.Failed', 1]);
});
