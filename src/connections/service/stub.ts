import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pathToFileURL } from 'node:url';
import { FaultError, messageOf } from '#model/fault.ts';
import type { ServiceSpec } from '#model/service.ts';
import type { Platform } from '#platform/platform.ts';

type Stub = (request: Request) => Response | Promise<Response>;

/** Serves the connection's `standIn` on a free loopback port. The baseUrl keeps its path. */
export async function startStub(spec: ServiceSpec, { onClose }: Pick<Platform, 'onClose'>): Promise<ServiceSpec> {
  if (!spec.standIn) return spec;
  const { file } = spec.standIn;
  const [stub, { getRequestListener }] = await Promise.all([load(file), import('@hono/node-server')]);
  const answer = async (request: Request): Promise<Response> => {
    try {
      const response = await stub(request);
      if (response instanceof Response) return response;
      throw new Error('It should return a Response.');
    } catch (error) {
      return Response.json({ message: `The stub ${file} failed. ${error}` }, { status: 500 });
    }
  };
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  onClose(() => server.close().closeAllConnections());
  const { pathname, search } = new URL(spec.baseUrl);
  return { ...spec, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}${pathname}${search}` };
}

async function load(file: string): Promise<Stub> {
  const { build } = await import('esbuild');
  const url = JSON.stringify(pathToFileURL(file));
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      bundle: true,
      write: false,
      platform: 'node',
      format: 'esm',
      logLevel: 'silent',
      define: { 'import.meta.url': url },
      banner: { js: `const require = process.getBuiltinModule('node:module').createRequire(${url});` },
    });
    const code = Buffer.from(outputFiles[0]?.contents ?? []).toString('base64');
    // The fragment makes it a new module each time, so a stub that has state starts empty.
    const module = await import(`data:text/javascript;base64,${code}#${randomUUID()}`);
    if (typeof module.default === 'function') return module.default;
    throw new Error('Its default export should be a function from a Request to a Response.');
  } catch (error) {
    throw new FaultError('Platform.Failed', `The stub ${file} cannot be loaded. ${messageOf(error)}`);
  }
}
