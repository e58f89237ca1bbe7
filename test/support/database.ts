import { databaseOpener } from '#connections/database/open.ts';
import { localEndpoints } from '#connections/stubs.ts';
import { createHandler } from '#lambdas/database/handler.ts';
import { FaultError } from '#model/fault.ts';
import { buildText } from './compile.ts';
import { PASSWORD } from './database-server.ts';
import { callStep } from './step.ts';

/** The database function and sessions, for a connection `Db` with these keys, in a project on Berlin's time. */
export function databaseUnderTest(keys, { data = '', files = {}, password = PASSWORD } = {}) {
  const documents = [
    { kind: 'project', name: 'test', timezone: 'Europe/Berlin' },
    { kind: 'connection', name: 'Db', type: 'database', ...keys },
  ];
  const { manifest } = buildText({
    ...files,
    'main.yaml': documents.map((each) => JSON.stringify(each)).join('\n---\n'),
  });
  const closers = [];
  const onClose = (close) => closers.push(close);
  const secrets = { read: async () => password };
  const platform = { manifest, secrets, endpoints: localEndpoints({ data, onClose }), onClose, log: console };
  const handler = createHandler(platform);
  const open = databaseOpener(platform);

  /** Gives the action's result, or throws its fault as `{ code, reason, detail }`. */
  const call = (action, given = {}, timeoutSeconds = 60) =>
    callStep(handler, { runId: 'run', step: 'step', connection: 'Db', action, with: given, timeoutSeconds });

  return {
    call,
    query: (sql, params) => call('query', { sql, ...(params && { params }) }),
    execute: (sql, params) => call('execute', { sql, ...(params && { params }) }),
    async session(work) {
      const session = await open('Db', new AbortController().signal);
      try {
        return await work(session);
      } catch (error) {
        throw error instanceof FaultError ? error.fault : error;
      } finally {
        await session.close();
      }
    },
    async close() {
      for (const close of closers.splice(0)) await close();
    },
  };
}

/** The keys of a connection to a server that a test has started. */
export function keysFor({ url, user }, more = {}) {
  return { url, user, password: { secret: 'db' }, ...more };
}
