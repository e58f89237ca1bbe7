import type { Site } from '#loader/site.ts';
import { lenientText } from '#model/text.ts';
import type { ConnectionCatalog } from './catalog.ts';

/** The certificates in a `ca` file. Nothing else of it is taken, since a PEM file may hold a private key too. */
export function certificatesIn(path: string, site: Site, { host }: ConnectionCatalog): string | undefined {
  const bytes = host.read(site.resolve(path));
  if (!bytes) return site.report('missing-file', { path });
  const found = lenientText(bytes).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  return (
    found?.join('\n') ?? site.report('invalid-certificate', { detail: `"${path}" holds no certificate in PEM form.` })
  );
}

/** Whether a host name refers to the local machine. */
export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){1,3}|0\.0\.0\.0|\[?::1?\]?|host\.docker\.internal)$/i.test(host);
}
