import pg from 'pg';
import { describe, expect, test, vi } from 'vitest';
import { mappingOf, READ } from '../support/mapping.ts';
import { projectOnServers, serversMissing } from '../support/servers.ts';

const REJECTS = 'rejects: { connection: Files, path: bad.jsonl, max: 100% }';
const csv = (...lines) => ({ 'in.csv': `${lines.join('\n')}\n` });
const placed = (rejects) => rejects.map(({ reject_line: line, id }) => `${line}: ${id}`);

describe.skipIf(serversMissing)('on a server', () => {
  const project = projectOnServers();

  /** A project whose mapping reads `in.csv` and has these steps, after `schema` has made its tables anew. */
  async function loading(db, schema, steps, stored, settings = REJECTS) {
    const writes = steps.map((keys) => (/^(table|from)/.test(keys) ? `write: { connection: ${db}, ${keys} }` : keys));
    const p = await project(mappingOf([READ, ...writes], settings), stored);
    await p.execute(db, `drop table if exists child; drop table if exists t; drop table if exists parent; ${schema}`);
    return p;
  }
  const lastLine = async (p, { RunId }) => (await p.reports(RunId))[0].steps.at(-1);

  describe.each(['Pg', 'My'])('a row that %s refuses', (db) => {
    const SCHEMA = `create table parent (id int primary key); insert into parent values (1);
      create table t (id int primary key, n int check (n > 0), p int, code varchar(9) unique, foreign key (p) references parent (id));
      create table child (t int, foreign key (t) references t (id));`;
    const FILLED = `${SCHEMA} insert into t (id, n) values (1, 1), (2, 1), (3, 1);`;
    const ALL = 'select id, n from t order by id';

    test.each(['insert', 'replace'])('is a reject with its reason, line and values, in an %s', async (mode) => {
      const stored = csv(
        'id,n,p,code',
        '1,1,1,"a\nb"',
        '1,2,1,',
        '2,-1,1,',
        '3,1,9,',
        '4,1,1,"a\nb"',
        ',1,1,',
        '5,5,,',
      );
      const p = await loading(db, SCHEMA, [`table: t, mode: ${mode}`], stored);
      const result = await p.succeed();
      expect(result).toMatchObject({ TaskStatus: 'Warning', SourceRows: 7, TargetRows: 2, ErrorRows: 5 });
      expect(await p.rows(db, ALL)).toEqual(['1 1', '5 5']);
      expect(placed(p.rejects())).toEqual(['4: 1', '5: 2', '6: 3', '7: 4', '9: null']);
      const reasons = [/refused.*duplicate/i, /refused.*constraint/i, /refused.*foreign key/, /duplicate/i, /NULL/];
      expect(p.rejects().map((row) => row.reject_reason)).toEqual(reasons.map((each) => expect.stringMatching(each)));
    });

    test.each(['upsert', 'update'])('leaves the earlier row of its key to count, in an %s', async (mode) => {
      const stored = csv('id,n', '1,7', '1,8', '1,-1', '1,-2', '2,-3', '3,9', '4,4');
      const p = await loading(db, FILLED, [`table: t, mode: ${mode}`], stored);
      const line = await lastLine(p, await p.succeed());
      expect(await p.rows(db, ALL)).toEqual(['1 8', '2 1', '3 9', ...(mode === 'upsert' ? ['4 4'] : [])]);
      expect(placed(p.rejects())).toEqual(['4: 1', '5: 1', '6: 2']);
      const rest =
        mode === 'upsert'
          ? { rows: 3, filtered: { superseded: 1 } }
          : { rows: 2, filtered: { superseded: 1, unapplied: 1 } };
      expect(line).toEqual({ step: 'write (step 2)', in: 7, rejected: 3, ...rest });
    });

    test('is a reject in a delete, and under a strategy', async () => {
      const schema = `${FILLED} insert into child values (2)`;
      const deleting = await loading(db, schema, ['table: t, mode: delete'], csv('id', '1', '2', '9'));
      expect(await deleting.succeed()).toMatchObject({ TargetRows: 1, ErrorRows: 1 });
      expect([await deleting.rows(db, ALL), placed(deleting.rejects())]).toEqual([['2 1', '3 1'], ['3: 2']]);

      const stored = csv('op,id,n', '2,1,', '0,1,5', '1,1,-5', '2,2,', '0,2,6', '1,3,7', '3,3,8');
      const p = await loading(db, schema, ['table: t, exclude: [op], strategy: TO_INTEGER(op)'], stored);
      expect(await p.succeed()).toMatchObject({ TargetRows: 3, ErrorRows: 4 });
      expect(await p.rows(db, ALL)).toEqual(['1 5', '2 1', '3 7']);
      expect(placed(p.rejects())).toEqual(['4: 1', '5: 2', '6: 2', '8: 3']);
    });

    test("is a reject with a trigger's words, and what the trigger did for it is undone", async () => {
      const trigger = {
        Pg: `create or replace function no_twos() returns trigger language plpgsql as $$ begin insert into child values (new.id);
          if new.id = 2 then raise 'no twos' using errcode = 'U0002'; end if; return new; end $$;
          create trigger picky before insert on t for each row execute function no_twos()`,
        My: `create trigger picky before insert on t for each row begin insert into child values (new.id);
          if new.id = 2 then signal sqlstate '45000' set message_text = 'no twos'; end if; end`,
      }[db];
      const p = await loading(
        db,
        'create table t (id int); create table child (id int)',
        ['table: t'],
        csv('id', '1', '2', '3'),
      );
      await p.execute(db, trigger);
      await p.succeed();
      expect(p.rejects()).toMatchObject([{ id: '2', reject_reason: expect.stringContaining('no twos') }]);
      expect(await p.rows(db, 'select id from child order by id')).toEqual(['1', '3']);
    });

    test('fails a task without rejects, which names its line and reports no row as written', async () => {
      const steps = ['table: parent, fields: [id]', 'table: t, mode: upsert'];
      const p = await loading(db, SCHEMA, steps, csv('id,n,code', '2,1,"a\nb"', '3,-1,', '4,-1,'), '');
      const { runId, fault } = await p.run('m');
      expect(fault.reason).toMatch(/"in.csv", line 4: The database refused the row/);
      expect(fault.detail).toMatchObject({ cause: 'Database.Constraint', line: 4 });
      expect((await p.reports(runId))[0].steps[1]).toEqual({ step: 'write (step 2)', in: 3, rows: 0, rolledBack: 3 });
      expect(await p.rows(db, 'select id from parent')).toEqual(['1']);
    });

    test('does not empty a table when it is the only row of a replace', async () => {
      const p = await loading(db, FILLED, ['table: t, mode: replace'], csv('id,n', '5,-1'));
      expect(await p.fail()).toContain('"allowEmpty: true"');
      expect([await p.rows(db, ALL), placed(p.rejects())]).toEqual([['1 1', '2 1', '3 1'], ['2: 5']]);
    });

    test('is found among thousands, whose keys come twice', async () => {
      const numbers = Array.from({ length: 6000 }, (_, at) => (at % 997 === 0 ? -1 : at));
      const stored = csv('id,n', ...numbers.map((n, at) => `${at % 3000},${n}`));
      const p = await loading(db, SCHEMA, ['table: t, mode: upsert'], stored);
      expect(await p.succeed()).toMatchObject({ TargetRows: 3000, ErrorRows: 3 });
      const last = numbers.slice(3000).map((n, id) => `${id} ${n > 0 ? n : numbers[id]}`);
      expect(await p.rows(db, ALL)).toEqual(last);
    });

    test('counts the rows that a key finds, however many', async () => {
      const schema = 'create table t (id int, n int); insert into t values (1, 0), (1, 0), (1, 0)';
      const p = await loading(db, schema, ['table: t, mode: update, keys: [id]'], csv('id,n', '1,5', '2,5'));
      expect(await lastLine(p, await p.succeed())).toMatchObject({
        in: 2,
        rows: 3,
        added: 2,
        filtered: { unapplied: 1 },
      });
    });
  });

  test('MySQL: a table that cannot roll back gets no row twice, and the last of keys that collate alike counts', async () => {
    const p = await loading(
      'My',
      'create table t (id int primary key) engine = MyISAM',
      ['table: t'],
      csv('id', '1', '1', '2'),
    );
    expect(await p.fail()).toContain('Duplicate entry');
    const schema = "create table t (id varchar(5) primary key, n int); insert into t values ('a', 0)";
    const alike = await loading('My', schema, ['table: t, mode: upsert'], csv('id,n', 'a,1', 'A,2', 'b,3', 'B,4'));
    expect(await alike.succeed()).toMatchObject({ TargetRows: 2, ErrorRows: 0 });
    expect(await alike.rows('My', 'select n from t order by n')).toEqual(['2', '4']);
  });

  describe('on PostgreSQL', () => {
    const DEFERRED = 'references parent deferrable initially deferred';

    test.each(['insert', 'upsert'])(
      'a NUL is a reject in an %s, and other awkward text arrives whole',
      async (mode) => {
        const stored = csv('id,note', '1,"a""\\ (,)"', '2,x\0', '3,\\N', '4,{NULL}');
        const p = await loading(
          'Pg',
          'create table t (id int primary key, note text)',
          [`table: t, mode: ${mode}`],
          stored,
        );
        await p.succeed();
        expect(p.rejects()).toMatchObject([{ note: 'x\0' }]);
        expect(await p.rows('Pg', 'select note from t order by id')).toEqual(['a"\\ (,)', '\\N', '{NULL}']);
      },
    );

    test('a deferred constraint rejects its rows, once no later step can satisfy it', async () => {
      const schema = `create table parent (id int primary key); create table t (id int, p int ${DEFERRED})`;
      const parents = 'table: parent, fields: [id]';
      const p = await loading('Pg', schema, [parents, 'table: t'], csv('id,p', '1,2', '2,9', '3,1'));
      expect(await p.succeed()).toMatchObject({ TargetRows: 5, ErrorRows: 1 });
      expect(placed(p.rejects())).toEqual(['3: 2']);
      const childFirst = await loading('Pg', schema, ['table: t', parents], csv('id,p', '1,2', '2,1'));
      expect(await childFirst.succeed()).toMatchObject({ TargetRows: 4, ErrorRows: 0 });
    });

    test('rows that are right only together are not rejected for a bad row between them', async () => {
      const swap =
        'create table t (id int primary key, n int check (n > 0) unique deferrable initially deferred); insert into t values (1, 1), (2, 2), (3, 3)';
      const p = await loading('Pg', swap, ['table: t, mode: update'], csv('id,n', '1,3', '2,-1', '3,1'));
      await p.succeed();
      expect(await p.rows('Pg', 'select n from t order by id')).toEqual(['3', '2', '1']);

      const tree = 'create table t (id int primary key, boss int references t)';
      const staff = await loading('Pg', tree, ['table: t'], csv('id,boss', '1,2', '2,3', '7,8', '3,4', '4,'));
      await staff.succeed();
      expect(placed(staff.rejects())).toEqual(['4: 7']);
    });

    test('a clean load is a few statements, and a bad row costs a few more however many there are', async () => {
      const statements = async (count, isBad, settings) => {
        const rows = Array.from({ length: count }, (_, id) => `${id},${isBad(id) ? -1 : 1}`);
        const schema = 'create table t (id int primary key, n int check (n > 0))';
        const p = await loading('Pg', schema, ['table: t, mode: upsert'], csv('id,n', ...rows), settings);
        const query = vi.spyOn(pg.Client.prototype, 'query');
        await p.run('m');
        const { length } = query.mock.calls;
        query.mockRestore();
        return length;
      };
      expect(await statements(20_000, () => false)).toBeLessThan(40);
      expect(await statements(20_000, (id) => id === 12_345)).toBeLessThan(400);
      expect(await statements(600, (id) => id % 2 === 0)).toBeLessThan(600 * 12);
      expect(await statements(20_000, () => true, REJECTS.replace('100%', '5'))).toBeLessThan(1005 * 12);
    });

    test("the database's reason is left out where it may quote a value that is masked", async () => {
      const schema = 'create table t (id int, social text unique)';
      const stored = csv('id,social', '1,987-65-4321', '2,987-65-4321');
      const early = [
        'table: t',
        'rename: { ssn: social }',
        'mask: { ssn: ssn }',
        'write: { connection: Files, path: o.csv }',
      ];
      const p = await loading('Pg', schema, early, stored);
      await p.succeed();
      expect(p.rejects()).toMatchObject([
        { id: '2', social: null, reject_reason: expect.stringMatching(/constraint.*masked/) },
      ]);
      expect(await (await loading('Pg', schema, early, stored, '')).fail()).not.toContain('987');
      const masked = await loading('Pg', schema, ['mask: { social: ssn }', 'table: t'], stored);
      await masked.succeed();
      expect(masked.rejects()[0].reject_reason).toContain('duplicate key');
    });
  });

  describe.each(['Pg', 'My'])('several writes to one table of %s', (db) => {
    const OLD = "create table t (id int primary key, g varchar(5)); insert into t values (9, 'old');";
    const routed = (first, second, between = []) => [
      "{ name: R, route: { A: g = 'a' } }",
      `{ from: R.A, write: { connection: ${db}, ${first} } }`,
      ...between,
      `{ from: R.default, write: { ${second} } }`,
    ];
    const REPLACE = 'table: t, mode: replace';
    const same = `connection: ${db}, ${REPLACE}`;

    test.each([
      ['both replace it', REPLACE, same, 'a,b,a'],
      ['one spells it otherwise', REPLACE, `connection: ${db}, table: "= 'T'", mode: replace`, 'a,b,a'],
      ['one has another connection to it', REPLACE, `connection: ${db}Alias, ${REPLACE}`, 'a,b,a'],
      ['the first has no rows', REPLACE, same, 'b,b,b'],
      ['the second has no rows', REPLACE, same, 'a,a,a'],
      ['the second may have no rows', REPLACE, `${same}, allowEmpty: true`, 'a,a,a'],
      ['only the second replaces it', 'table: t', same, 'a,b,a'],
      ['only the first replaces it', REPLACE, `connection: ${db}Alias, table: t, mode: upsert`, 'a,b,a'],
    ])('keep the rows of all where %s', async (_, first, second, groups) => {
      const stored = csv('id,g', ...groups.split(',').map((group, index) => `${index + 1},${group}`));
      const p = await loading(db, OLD, routed(first, second), stored, '');
      expect((await p.succeed()).TargetRows).toBe(3);
      expect(await p.rows(db, 'select id from t order by id')).toEqual(['1', '2', '3']);
    });

    test('are refused if none has rows, or if a read of the table stands between them', async () => {
      const none = await loading(db, OLD, routed(REPLACE, same), csv('id,g'), '');
      expect(await none.fail()).toContain('"allowEmpty: true"');
      const again = [REPLACE, `read: { connection: ${db}, sql: select * from t }`, REPLACE];
      const p = await loading(db, OLD, again, csv('id,g', '1,a'), '');
      expect(await p.fail()).toContain('read (step 3) reads it in between');
      expect(await p.rows(db, 'select id from t')).toEqual(['9']);
    });

    test('by two runs at once leave the rows of one', async () => {
      const slow = `${REPLACE}, after: "select ${db === 'Pg' ? 'pg_sleep' : 'sleep'}(1)"`;
      const p = await loading(db, 'create table t (id int); insert into t values (9)', [slow], csv('id', '1'), '');
      await Promise.all([p.succeed(), p.succeed()]);
      expect(await p.rows(db, 'select id from t')).toEqual(['1']);
    });

    test('follow a lookup that sees its old rows', async () => {
      const lookup = `lookup: { connection: ${db}, table: t, on: [id], fields: [g] }`;
      const p = await loading(db, OLD, [lookup, ...routed(REPLACE, same)], csv('id', '9', '1'), '');
      await p.succeed();
      expect(await p.rows(db, 'select * from t order by id')).toEqual(['1 null', '9 old']);
    });

    test("lose no rows to another table's cascade", async () => {
      const schema = `create table parent (id int primary key); insert into parent values (1);
        create table t (id int, foreign key (id) references parent (id) on delete cascade)`;
      const p = await loading(db, schema, [REPLACE, 'table: parent, mode: replace'], csv('id', '1'), '');
      expect(await p.fail()).toContain('would delete rows that write (step 2) has written to "t"');
    });
  });
});
