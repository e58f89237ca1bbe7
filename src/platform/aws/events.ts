import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { FaultError } from '#model/fault.ts';
import { EVENT_SOURCE, type Events } from '../events.ts';

export function awsEvents(bus: string, client = new EventBridgeClient()): Events {
  return {
    async send(event) {
      const entry = { EventBusName: bus, Source: EVENT_SOURCE, DetailType: event.kind, Detail: JSON.stringify(event) };
      const { Entries = [] } = await client.send(new PutEventsCommand({ Entries: [entry] }));
      // PutEvents answers 200 for an entry that it refused.
      const { ErrorCode, ErrorMessage } = Entries[0] ?? {};
      if (!ErrorCode) return;
      const code = /^(Throttling|Internal)/.test(ErrorCode) ? 'Platform.Busy' : 'Platform.Failed';
      throw new FaultError(code, `EventBridge refused the event: ${ErrorCode}. ${ErrorMessage ?? ''}`.trim());
    },
  };
}
