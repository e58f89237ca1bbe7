import { z } from 'zod';
import type { FilesPlatform } from '#connections/files/open.ts';
import { Delivery } from '#connections/service/delivery.ts';
import { openService, type ServiceClient } from '#connections/service/open.ts';
import { supports } from '#model/connection.ts';
import { FaultError } from '#model/fault.ts';
import { own } from '#model/names.ts';
import type { ServiceSpec } from '#model/service.ts';
import { atMostOnce, type UnverifiableEffect } from '#platform/journal.ts';
import type { JournalPlatform } from '#runs/journal/entry.ts';
import { type Sealing, withSealing } from '#runs/sealing.ts';
import { callPayload, type Handler, journaled, type StepAttempt, stepHandler } from '#runs/step-handler.ts';

const restPayload = callPayload.extend({ firstPageOnly: z.boolean().optional() });
type RestPayload = z.output<typeof restPayload>;

/** The `call` step on a service connection. Sockets and OAuth tokens last from one invocation to the next. */
export function createHandler(platform: FilesPlatform & JournalPlatform): Handler {
  const opened = new Map<string, ServiceClient>();
  platform.onClose(async () => {
    await Promise.all([...opened.values()].map((service) => service.close()));
  });

  function specOf(connection: string): ServiceSpec {
    const spec = own(platform.manifest.connections, connection);
    if (!supports(spec, 'http')) throw new FaultError('Input.Invalid', `There is no service "${connection}".`);
    return spec;
  }

  function serviceOf(connection: string): ServiceClient {
    const service = opened.get(connection) ?? openService(specOf(connection), platform);
    opened.set(connection, service);
    return service;
  }

  async function perform(
    payload: RestPayload,
    { signal, deadline, journal, redactor }: StepAttempt & Sealing,
  ): Promise<unknown> {
    const { connection, action, accept, runId, firstPageOnly, seal } = payload;
    const service = serviceOf(connection);
    const options = { signal, stepEnds: deadline, accept, runId, firstPageOnly, seal, redactor };
    if (action === '$check') return service.check(options);
    const { repeatable, paging } = own(specOf(connection).actions, action) ?? {};
    // A paged request is a search, and so has no side effects, whatever its method.
    if (paging) journal.changedNothing();
    if (!journal.durable || repeatable || paging) return (await service.call(action, payload.with, options)).output;

    const delivery = new Delivery();
    const risk: UnverifiableEffect = {
      name: 'request',
      doubt: 'The service may or may not have acted on the request.',
      didNothing: (error) =>
        !delivery.mayHaveActed || (error instanceof FaultError && error.fault.code === 'Soap.Fault'),
    };
    return (await atMostOnce(journal, risk, () => service.call(action, payload.with, { ...options, delivery })))
      ?.output;
  }

  return stepHandler(
    platform,
    restPayload,
    journaled(platform, withSealing<RestPayload, StepAttempt>(platform, perform)),
  );
}
