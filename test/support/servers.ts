import { afterAll, beforeAll } from 'vitest';
import { PASSWORD } from './database-server.ts';
import { taskProject } from './mapping.ts';
import { mariadbMissing, startMariadb } from './mariadb.ts';
import { postgresMissing, startPostgres } from './postgres.ts';

export const serversMissing = postgresMissing || mariadbMissing;

/**
 * Runs PostgreSQL and MariaDB for the tests around it. Gives a `taskProject` with the connections `Pg` and `My`, and
 * `PgAlias` and `MyAlias` to the same databases under another host name.
 */
export function projectOnServers() {
  let servers = [];
  beforeAll(async () => {
    servers = await Promise.all([startPostgres(), startMariadb()]);
  });
  afterAll(() => Promise.all(servers.map(({ stop }) => stop())));

  return async (definitions, stored = {}) => {
    const connection = (name, url, user) =>
      `{ kind: connection, name: ${name}, type: database, url: "${url}", user: ${user}, password: { secret: db } }\n---\n`;
    const connections = ['Pg', 'My'].map((name, index) => {
      const { url, user } = servers[index];
      return connection(name, url, user) + connection(`${name}Alias`, url.replace('127.0.0.1', 'localhost'), user);
    });
    const platform = { secrets: { read: async () => PASSWORD } };
    const made = await taskProject(connections.join('') + definitions, stored, { platform });
    const call = (action, name, sql) =>
      made.host.invoke('database', { runId: 'r', step: 's', connection: name, action, with: { sql } });
    return {
      ...made,
      execute: (name, sql) => call('execute', name, sql),
      query: (name, sql) => call('query', name, sql),
      rows: async (name, sql) =>
        (await call('query', name, sql)).map((row) => Object.values(row).map(String).join(' ')),
      rejects: () => made.lines('bad.jsonl').map((line) => JSON.parse(line)),
    };
  };
}
