import type { Site } from '#loader/site.ts';
import type { ConnectionSpec } from '#model/connection.ts';
import { STAGE } from '#model/resources.ts';
import type { Catalog } from '../catalog.ts';

/** Whether the connection lives in the data folder, so that a test can use it as it is. */
export function isOnThisMachine(spec: ConnectionSpec): boolean {
  if (spec.type === 'files') return true;
  return (spec.type === 'database' ? spec.embedded : spec.standIn) !== undefined;
}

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
  const fits = what === 'rows' ? spec.type === 'database' : spec.type === 'files' || spec.type === 'sftp';
  // Where a project is deployed it has no stand-ins, and its tests are no reason to refuse it.
  if (fits && (project.deployed || isOnThisMachine(spec))) return true;
  return site.reportKey('out-of-reach', { connection: name, what }) ?? false;
}
