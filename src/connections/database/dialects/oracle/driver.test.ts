// No Oracle server is at hand, so these check what is handed to the driver, and what is made of its answers.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Readable } from 'node:stream';
import tls from 'node:tls';
import { strToU8, zipSync } from 'fflate';
import oracledb from 'oracledb';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { databaseUnderTest, keysFor } from '#test/support/database.ts';
import { serverFolder } from '#test/support/database-server.ts';
import { RowRefusal } from '../../savepoints.ts';

afterEach(() => vi.restoreAllMocks());

const PAY = [
  ['HR', 'PAY', '0', '0', '1', 'ID', 'NUMBER', '9', '0', null],
  ['HR', 'PAY', '1', '0', null, 'DUE', 'DATE', null, null, null],
  ['HR', 'PAY', '1', '0', null, 'AT', 'TIMESTAMP(6) WITH TIME ZONE', null, '6', null],
];

/** `answer` gives the `rows`, `metaData` and `outBinds` for a statement. */
function oracle(answer = (_sql) => ({}), keys = {}, options = {}) {
  const reply = (sql) => (sql.includes('all_tab_cols') ? { rows: PAY } : answer(sql));
  const connection = {
    isHealthy: () => true,
    getStatementInfo: async (sql) => ({
      metaData: reply(sql).metaData ?? reply(sql).rows?.[0].map(() => ({ name: 'X' })),
    }),
    execute: vi.fn(async (sql) => {
      const { rows = [], outBinds } = reply(sql);
      const left = [...rows];
      return { outBinds, rowsAffected: 1, resultSet: { getRows: async () => left.splice(0), close: async () => {} } };
    }),
    executeMany: vi.fn(async () => ({ rowsAffected: 1 })),
    ...{ commit: vi.fn(async () => {}), rollback: vi.fn(async () => {}), close: async () => {} },
  };
  const connect = vi.spyOn(oracledb, 'getConnection').mockResolvedValue(connection);
  return {
    db: databaseUnderTest(keysFor({ url: 'oracle://db:2484/sales', user: 'hr' }, keys), options),
    connection,
    connect,
  };
}

test('a query binds by position, and has the server write its dates', async () => {
  const metaData = [
    { name: 'N', dbTypeName: 'NUMBER', precision: 0, scale: -127 },
    { name: 'AT', dbTypeName: 'TIMESTAMP' },
  ];
  const { db, connection } = oracle(() => ({
    metaData,
    rows: [['9007199254740993', '2027-02-01T00:15:00.123456000']],
  }));
  expect(await db.query('select n, at from t where a = :a or b = :a;', { a: 'x' })).toEqual([
    { N: '9007199254740993', AT: '2027-02-01T00:15:00.123456' },
  ]);
  const [sql, binds, { fetchTypeHandler }] = connection.execute.mock.lastCall;
  expect(sql).toBe(
    `SELECT "N", to_char("AT", 'SYYYY-MM-DD"T"HH24:MI:SS.FF') FROM (select n, at from t where a = :1 or b = :2\n)`,
  );
  expect(binds).toEqual(['x', 'x']);
  expect(fetchTypeHandler(metaData[0])).toEqual({ type: oracledb.STRING });
});

test('an upsert is one MERGE for many rows, committed once', async () => {
  const { db, connection } = oracle();
  await db.call('upsert', {
    table: 'pay',
    rows: [{ id: 1, due: '2027-02-01T00:15:00.5', at: '2027-07-01T10:00:00Z' }],
  });
  const [sql, binds] = connection.executeMany.mock.lastCall;
  expect(sql).toBe(
    'MERGE INTO "HR"."PAY" t USING (SELECT :1 "ID", :2 "DUE", :3 "AT" FROM dual) s ON (t."ID" = s."ID")' +
      ' WHEN MATCHED THEN UPDATE SET t."DUE" = s."DUE", t."AT" = s."AT"' +
      ' WHEN NOT MATCHED THEN INSERT ("ID", "DUE", "AT") VALUES (s."ID", s."DUE", s."AT")',
  );
  expect(binds).toEqual([['1', '2027-02-01T00:15:00', '2027-07-01T12:00:00.0+02:00']]);
  expect(connection.commit).toHaveBeenCalledOnce();
});

test('a delete binds only the keys', async () => {
  const { db, connection } = oracle();
  await db.session((session) =>
    session.load({ table: 'pay', mode: 'delete', columns: ['due', 'id'] }, Readable.from([',7\n'])),
  );
  expect(connection.executeMany.mock.lastCall.slice(0, 2)).toEqual(['DELETE FROM "HR"."PAY" WHERE "ID" = :1', [['7']]]);
});

test('a refused load is undone to its savepoint, and a row that finds nothing is not applied', async () => {
  const { db, connection } = oracle();
  const load = { table: 'pay', mode: 'update', columns: ['id', 'due'], recover: { check: ['"HR"."FK"'] } };
  connection.executeMany
    .mockResolvedValueOnce({ batchErrors: [new Error('ORA-20001: closed period')] })
    .mockResolvedValueOnce({ rowsAffected: 1, dmlRowCounts: [1, 0] });
  await db.session(async (session) => {
    await session.begin();
    await expect(session.load(load, Readable.from(['1,\n']))).rejects.toBeInstanceOf(RowRefusal);
    expect(await session.load(load, Readable.from(['2,\n3,\n']))).toEqual({ changed: 1, applied: 1 });
  });
  expect(connection.execute.mock.calls.map(([sql]) => sql).slice(-5)).toEqual([
    'SAVEPOINT stepgate_1',
    'ROLLBACK TO SAVEPOINT stepgate_1',
    'SAVEPOINT stepgate_1',
    'SET CONSTRAINTS "HR"."FK" IMMEDIATE',
    'SET CONSTRAINTS "HR"."FK" DEFERRED',
  ]);
});

test('a row that Oracle refuses is named, and the batch is rolled back', async () => {
  const { db, connection } = oracle();
  const error = Object.assign(new Error('ORA-00001: unique constraint (HR.PK) violated'), { offset: 1 });
  connection.executeMany.mockResolvedValue({ batchErrors: [error] });
  await expect(db.call('insert', { table: 'pay', rows: [{ id: 1 }, { id: 1 }] })).rejects.toMatchObject({
    code: 'Database.Constraint',
    reason: expect.stringContaining('Row 2: ORA-00001'),
  });
  expect([connection.commit.mock.calls.length, connection.rollback.mock.calls.length]).toEqual([0, 1]);
});

test("a package's function is called by its arguments' names", async () => {
  const parameters = [
    ['return', '0', null, 'NUMBER'],
    ['in', '0', 'P_NAME', 'VARCHAR2'],
    ['in', '1', 'P_COPIES', 'NUMBER'],
    ['out', '0', 'P_DUE', 'DATE'],
  ];
  const rows = parameters.map((each) => ['1', 'HR', 'REPORTS', 'RUN', '1', ...each, null, null, null]);
  const { db, connection } = oracle((sql) =>
    sql.startsWith('BEGIN') ? { outBinds: { result: '.5', p1: '2027-02-01T00:00:00' } } : { rows },
  );
  expect(await db.call('procedure', { name: 'reports.run', args: { p_name: 'A' } })).toEqual({
    Return_Value: 0.5,
    P_DUE: '2027-02-01T00:00:00',
  });
  const [sql, binds] = connection.execute.mock.lastCall;
  expect(sql).toBe('BEGIN :result := "HR"."REPORTS"."RUN"("P_NAME" => :p0, "P_DUE" => :p1); END;');
  expect(binds).toMatchObject({ p0: { dir: oracledb.BIND_IN, val: 'A' }, p1: { dir: oracledb.BIND_OUT } });
  const [lookUp, values] = connection.execute.mock.calls.at(-2);
  expect(lookUp.match(/:\d+/g)).toHaveLength(values.length);
});

test("a wallet's zip gives the key and the address", async () => {
  const names =
    '# made for you\r\nshop_low = (description=(port=1))\r\n\r\nshop_high = (description=\r\n  (port=2))\r\n';
  const password = Buffer.from(zipSync({ 'ewallet.pem': strToU8('PEM'), 'tnsnames.ora': strToU8(names) })).toString(
    'base64',
  );
  const wallet = { secret: 'wallet' };
  const { db, connect } = oracle(undefined, { url: 'oracle://SHOP_HIGH', wallet }, { password });
  await db.call('$check');
  expect(connect.mock.lastCall[0]).toMatchObject({
    connectString: '(description=(port=2))',
    walletContent: 'PEM',
    sslServerDNMatch: true,
  });
  await expect(
    oracle(undefined, { url: 'oracle://shop', wallet }, { password }).db.call('$check'),
  ).rejects.toMatchObject({
    reason: 'Db: The wallet knows no "shop". It has shop_low, shop_high.',
  });
});

test.each([
  ['oracle://db:2484/sales', 'tcps://db:2484/sales'],
  ['jdbc:oracle:thin:@db:2484:ORCL', expect.stringMatching(/PROTOCOL=tcps.*SID=ORCL/)],
  ['jdbc:oracle:thin:@db:1521:ORCL?sslmode=require', expect.stringContaining('(PROTOCOL=tcps)')],
  ['jdbc:oracle:thin:@db:1521:ORCL?sslmode=disable', expect.stringContaining('(PROTOCOL=tcp)')],
])('%s is encrypted unless it says otherwise', async (url, connectString) => {
  const { db, connect } = oracle(undefined, { url });
  await db.call('$check');
  expect(connect.mock.lastCall[0]).toMatchObject({ connectString, sslServerDNMatch: true });
});

/** The real driver's fault for a server on a loopback port that is no Oracle. */
async function faultFrom(server, keys = {}, options = {}) {
  await once(server.listen(0, 'localhost'), 'listening');
  const url = `oracle://localhost:${server.address().port}/sales?sslmode=require`;
  const fault = await databaseUnderTest(keysFor({ url, user: 'hr' }, keys), options)
    .call('$check')
    .catch((caught) => caught);
  await once(server.close(), 'close');
  return fault;
}

test('the driver speaks only to a server whose authority is known, as by `ca`', async () => {
  const { folder, certificate: cert } = serverFolder('nobody');
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const heard = [];
  const listener = () =>
    tls.createServer({ cert, key: fs.readFileSync(path.join(folder, 'key.pem')) }, (socket) =>
      socket.on('error', () => {}).once('data', (packet) => heard.push(String(packet)) && socket.destroy()),
    );
  expect(await faultFrom(listener())).toMatchObject({ code: 'Auth.Failed', reason: expect.stringContaining('"ca"') });
  expect(heard).toEqual([]);
  await faultFrom(listener(), { ca: 'ca.pem' }, { files: { 'ca.pem': cert } });
  expect(heard).not.toEqual([]);
});

test('a listener without TLS is named as that', async () => {
  const plain = net.createServer((socket) => socket.once('data', () => socket.end()));
  expect(await faultFrom(plain)).toMatchObject({
    code: 'Network.Failed',
    reason: expect.stringMatching(/did not take up TLS.*sslmode=disable/),
  });
});

test('a parameter in the repeated hour keeps its offset, whatever column it meets', async () => {
  const { db, connection } = oracle();
  await db.execute('delete from pay where at > :at', { at: '2027-10-31T00:30:00Z' });
  expect(connection.execute.mock.lastCall.slice(0, 2)).toEqual([
    `delete from pay where at > TO_TIMESTAMP_TZ(:1, 'YYYY-MM-DD"T"HH24:MI:SS.FFTZH:TZM')`,
    ['2027-10-31T02:30:00.0+02:00'],
  ]);
});

test('a year before Christ keeps its sign', async () => {
  const rows = [[' 0044-03-15T00:00:00'], ['-0044-03-15T00:00:00']];
  const { db } = oracle(() => ({ metaData: [{ name: 'DUE', dbTypeName: 'DATE' }], rows }));
  expect(await db.query('select due from pay')).toEqual([
    { DUE: '0044-03-15T00:00:00' },
    { DUE: '-0044-03-15T00:00:00' },
  ]);
});
