import { connectionFolder, prepareFolder } from '#platform/local/storage.ts';
import type { StubHost } from '../stubs.ts';
import type { SftpSpec } from './spec.ts';
import { serveFolder } from './stub-server.ts';

/** Serves the connection's local folder over SFTP. */
export async function startStub(spec: SftpSpec, { data, onClose }: StubHost): Promise<SftpSpec> {
  await prepareFolder(data, spec.name, spec.seed);
  const { port, password, fingerprint, close } = await serveFolder(connectionFolder(data, spec.name));
  onClose(close);
  return { ...spec, port, stubPassword: password, hostKeys: [fingerprint] };
}
