import type { ConnectionSpec } from '#model/connection.ts';
import type { Endpoints, Platform } from '#platform/platform.ts';

interface Local {
  readonly data: string;
  readonly onClose: Platform['onClose'];
}

/** Starts each stand-in and embedded database once, and keeps it over a reload that leaves its connection as it is. */
export function localEndpoints(local: Local): Endpoints {
  const resolved = new Map<string, Promise<ConnectionSpec>>();
  return {
    resolve<Spec extends ConnectionSpec>(spec: Spec): Promise<Spec> {
      const key = JSON.stringify(spec);
      const endpoint = resolved.get(key) ?? start(spec, local);
      resolved.set(key, endpoint);
      endpoint.catch(() => resolved.delete(key));
      return endpoint as Promise<Spec>;
    },
  };
}

async function start(spec: ConnectionSpec, local: Local): Promise<ConnectionSpec> {
  switch (spec.type) {
    case 'files':
      return spec;
    case 'service':
      return (await import('./endpoints/service.ts')).resolveEndpoint(spec, local);
    case 'sftp':
      return (await import('./endpoints/sftp.ts')).resolveEndpoint(spec, local);
    case 'database':
      return (await import('./endpoints/database.ts')).resolveEndpoint(spec, local);
  }
}
