import { z } from 'zod';
import type { FilesPlatform } from '../runtime/files/open.ts';
import { FaultError } from '../runtime/model/fault.ts';
import { own } from '../runtime/model/names.ts';
import type { Platform } from '../runtime/platform/platform.ts';
import { withSealing } from '../runtime/sealing.ts';
import { openService, type Service } from '../runtime/service/open.ts';
import { callPayload, type Handler, stepHandler } from '../runtime/step-handler.ts';

const restPayload = callPayload.extend({ firstPageOnly: z.boolean().optional() });

/** The `call` step on a service connection. Sockets and OAuth tokens last from one invocation to the next. */
export function createHandler(platform: FilesPlatform & Pick<Platform, 'log'>): Handler {
  const opened = new Map<string, Service>();
  platform.onClose(async () => {
    await Promise.all([...opened.values()].map((service) => service.close()));
  });

  function serviceOf(connection: string): Service {
    const spec = own(platform.manifest.connections, connection);
    if (spec?.type !== 'service') throw new FaultError('Input.Invalid', `There is no service "${connection}".`);
    const service = opened.get(connection) ?? openService(spec, platform);
    opened.set(connection, service);
    return service;
  }

  return stepHandler(
    platform,
    restPayload,
    withSealing(platform, async (payload, { signal, deadline, redactor }) => {
      const service = serviceOf(payload.connection);
      const { accept, runId, firstPageOnly, seal } = payload;
      const options = { signal, stepEnds: deadline, accept, runId, firstPageOnly, seal, redactor };
      if (payload.action === '$check') return service.check(options);
      return (await service.call(payload.action, payload.with, options)).output;
    }),
  );
}
