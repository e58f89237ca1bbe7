import { SESClient, type SESClientConfig, SESServiceException, SendRawEmailCommand } from '@aws-sdk/client-ses';
import { FaultError } from '#model/fault.ts';
import { atMostOnce, noopJournal, type UnverifiableEffect } from '../journal.ts';
import type { Mail } from '../mail.ts';
import { AT_MOST_ONCE, despiteThrottling } from './at-most-once.ts';

const SENDING: UnverifiableEffect = {
  name: 'sending',
  doubt: 'SES may or may not have accepted the e-mail.',
  didNothing: (error) => error instanceof FaultError && error.fault.code !== 'Network.Failed',
};

/** Needs `ses:SendRawEmail`. */
export function awsMail(config: SESClientConfig = {}): Mail {
  const client = new SESClient({ ...config, ...AT_MOST_ONCE });
  return {
    async send(message, { from, to }, journal = noopJournal()) {
      const raw = { Source: from, Destinations: [...to], RawMessage: { Data: message } };
      const sent = await atMostOnce(journal, SENDING, () =>
        despiteThrottling(() => client.send(new SendRawEmailCommand(raw)), isThrottled).catch((error: unknown) => {
          throw faultOf(error, to);
        }),
      );
      return sent?.MessageId ?? '';
    },
  };
}

/** SES has one error for its rate limit, which is transient, and for its daily quota, which is not. */
function isThrottled(error: unknown): boolean {
  return error instanceof SESServiceException && error.name === 'Throttling' && !/daily/i.test(error.message);
}

function faultOf(error: unknown, to: readonly string[]): FaultError {
  const { name, message } = error as Error;
  if (isThrottled(error)) return new FaultError('Platform.Busy', `SES is throttling e-mail: ${message}`);
  if (!(error instanceof SESServiceException)) {
    return new FaultError('Network.Failed', `SES did not answer, so the e-mail may not have been sent: ${message}`);
  }
  const reason = `SES refused the e-mail to ${to.join(', ')}, and sent it to nobody: ${message}`;
  return new FaultError('Mail.Refused', reason, { error: name, recipients: [...to] });
}
