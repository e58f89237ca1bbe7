import { describe, expect, onTestFinished, test } from 'vitest';
import { noopJournal } from '#platform/journal.ts';
import { databaseUnderTest, keysFor } from '#test/support/database.ts';
import { mariadbMissing, startMariadb } from '#test/support/mariadb.ts';
import { postgresMissing, startPostgres } from '#test/support/postgres.ts';
import { commitOnce } from './once.ts';

const INSERT = 'insert into paid values (1)';
const plpgsql = (name, body) => `create procedure ${name}() language plpgsql as $$ begin ${body}; end $$`;

describe.each([
  {
    name: 'PostgreSQL',
    missing: postgresMissing,
    start: startPostgres,
    setup: [plpgsql('partly', `${INSERT}; commit; ${INSERT}`), plpgsql('atomic', `${INSERT}; ${INSERT}`)],
    atomic: [['procedure', { name: 'atomic' }]],
    partly: [],
  },
  {
    name: 'MariaDB',
    missing: mariadbMissing,
    start: startMariadb,
    setup: [`create procedure partly() begin ${INSERT}; ${INSERT}; end`],
    atomic: [],
    partly: [['execute', { sql: `${INSERT}; create table if not exists other (id int); ${INSERT}` }]],
  },
])('on $name', ({ missing, start, setup, atomic, partly }) => {
  test.skipIf(missing)('a failed step is repeated without asking only if it has committed nothing', async () => {
    const server = await start();
    const db = databaseUnderTest(keysFor(server));
    onTestFinished(() => db.close().then(server.stop));
    for (const sql of ['create table paid (id int primary key)', ...setup]) await db.execute(sql);

    async function failTwice([action, input]) {
      await db.execute('delete from paid');
      const notes = new Map();
      const journal = {
        ...noopJournal(),
        read: (name) => notes.get(name),
        write: async (name, note) => notes.set(name, note),
      };
      const attempt = () =>
        db.session((session) => {
          const perform = () => (input.name ? session.procedure(input.name, {}) : session.execute(input.sql));
          return commitOnce({ action, input }, session, journal, perform);
        });
      await attempt().catch(() => {});
      const { code } = await attempt().catch((fault) => fault);
      return [code, (await db.query('select * from paid')).length];
    }

    for (const step of [['procedure', { name: 'partly' }], ['execute', { sql: 'call partly()' }], ...partly])
      expect(await failTwice(step)).toEqual(['Outcome.Unknown', 1]);
    for (const step of [['execute', { sql: `${INSERT}; ${INSERT}` }], ...atomic])
      expect(await failTwice(step)).toEqual(['Database.Constraint', 0]);
    expect(await failTwice(['procedure', { name: 'absent' }])).toEqual(['Database.Failed', 0]);
  });
});
