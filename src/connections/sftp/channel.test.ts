import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SftpChannel } from './channel.ts';

test('a server that answers no request is given up after five minutes of waiting', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const client = Object.assign(new EventEmitter(), { end: () => client, destroy: vi.fn() });
  const channel = new SftpChannel({ client, sftp: new EventEmitter() }, () => {});
  expect(await channel.send((_sftp, done) => done(null, 'answer'))).toBe('answer');
  vi.advanceTimersByTime(299_000);
  const unanswered = channel.send(() => {});
  vi.advanceTimersByTime(299_000);
  expect(client.destroy).not.toHaveBeenCalled();
  vi.advanceTimersByTime(2000);
  await expect(unanswered).rejects.toMatchObject({ fault: { code: 'Network.Failed' } });
  expect(client.destroy).toHaveBeenCalled();
});
