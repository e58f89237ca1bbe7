import type { SftpSpec } from '#model/files.ts';
import { connectionFolder, prepareFolder } from '#platform/local/storage.ts';
import type { Platform } from '#platform/platform.ts';

/** For a connection with a `standIn`, serves its local folder over SFTP and gives that server's address and login. */
export async function resolveEndpoint(
  spec: SftpSpec,
  { data, onClose }: { readonly data: string } & Pick<Platform, 'onClose'>,
): Promise<SftpSpec> {
  if (!spec.standIn) return spec;
  await prepareFolder(data, spec.name, spec.standIn.seed);
  const { serveFolder } = await import('#connections/sftp/stub/server.ts');
  const { port, password, fingerprint, close } = await serveFolder(connectionFolder(data, spec.name));
  onClose(close);
  return { ...spec, port, standInPassword: password, hostKeys: [fingerprint] };
}
