import type { Site } from '#loader/site.ts';
import { isOnThisMachine, supports } from '#model/connection.ts';
import { STAGE } from '#model/resources.ts';
import type { Catalog } from '../catalog.ts';

/** The two parts of a key `Connection/path`. */
export function readFileKey(key: string, site: Site, catalog: Catalog): { connection: string; path: string }[] {
  const [, connection, path] = /^([^/]+)\/(.+)$/s.exec(key) ?? [];
  if (connection === undefined || path === undefined) {
    site.reportKey('invalid-value', { detail: 'Write the connection and the path: Files/in/orders.csv' });
    return [];
  }
  return connection === STAGE || holds(connection, 'files', site, catalog) ? [{ connection, path }] : [];
}

/** Whether a test can put files or rows into the connection that the key at `site` names, and look at them. */
export function holds(name: string, what: 'files' | 'rows', site: Site, { connections, project }: Catalog): boolean {
  if (!connections.has(name)) site.reportKey('unknown-name', { what: 'connection', name, known: connections.names });
  const spec = connections.get(name)?.spec;
  if (!spec) return false;
  const fits = supports(spec, what === 'rows' ? 'sql' : 'files');
  // Where a project is deployed it has no stubs, and its tests are no reason to refuse it.
  if (fits && (project.deployed || isOnThisMachine(spec))) return true;
  return site.reportKey('out-of-reach', { connection: name, what }) ?? false;
}
