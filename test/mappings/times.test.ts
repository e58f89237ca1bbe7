import { expect, test } from 'vitest';
import { variablesKey } from '#runs/task-variables.ts';
import { mappingOf, READ, readAs, taskProject, WRITE } from '../support/mapping.ts';
import { upstream } from '../support/service.ts';

/** What a service is sent as `at` by these steps, over a file with these times. */
async function sent(timezone, type, steps, times = []) {
  const service = await upstream(() => ({ json: { ok: true } }));
  const definitions = `kind: project
name: p
timezone: ${timezone}
---
kind: connector
name: Crm
actions:
  Changes:
    input: { at: ${type} }
    request: { path: /changes, query: { at: = $input.at } }
    output: { ok: = $response.body.ok }
---
kind: connection
name: Api
type: service
connector: Crm
baseUrl: ${service.url}
---
${mappingOf(steps)}`;
  await (await taskProject(definitions, { 'in.csv': ['at', ...times].join('\n') })).succeed();
  return service.requests.map(({ query }) => query.get('at'));
}

const LOOKUP = [
  READ,
  'derive: { at: { formula: at, type: datetime } }',
  'lookup: { call: Api.Changes, with: { at: = at }, concurrency: 1 }',
  WRITE,
];

test('a time reaches a service with its offset, and in an hour that comes twice with its own, or else the earlier one', async () => {
  const times = [
    '2027-01-05T12:00:00Z',
    '2027-07-05T12:00:00.25Z',
    '2027-10-31T00:30:00Z',
    '2027-10-31T01:30:00Z',
    '2027-10-31 01:20',
    '2027-03-28 01:30',
    '2027-10-31T02:30:00Z',
  ];
  expect(await sent('Europe/London', 'datetime', LOOKUP, times)).toEqual([
    '2027-01-05T12:00:00Z',
    '2027-07-05T13:00:00.25+01:00',
    '2027-10-31T01:30:00+01:00',
    '2027-10-31T01:30:00Z',
    '2027-10-31T01:20:00+01:00',
    '2027-03-28T01:30:00Z',
    '2027-10-31T02:30:00Z',
  ]);
});

test('a source asks with the offset too', async () => {
  const read = `read: { call: Api.Changes, with: { at: "= TO_DATE('2027-07-05 00:15', 'YYYY-MM-DD HH24:MI')" } }`;
  expect(await sent('Asia/Kolkata', 'text', [read, WRITE])).toEqual(['2027-07-05T00:15:00+05:30']);
});

test('a query on PostgreSQL misses no row of the hour that comes twice', { timeout: 120_000 }, async () => {
  const sql = `select timestamptz '2027-10-31 00:45Z' > :Since as zoned, timestamp '2027-10-31 01:30' = :at as plain`;
  const mapping = mappingOf(
    [
      `read: { connection: Db, sql: "${sql}", params: { at: = $$Since } }`,
      'derive: { zoned: "IIF(zoned, 1, 0)", plain: "IIF(plain, 1, 0)" }',
      WRITE,
    ],
    'state: { Since: { type: datetime, default: 2027-10-31T01:30:00 } }',
  );
  const project = await taskProject(`{ kind: project, name: p, timezone: Europe/London }
---
{ kind: connection, name: Db, type: database, embedded: true }
---
${mapping}`);
  await project.succeed();
  expect(project.lines()).toEqual(['zoned,plain', '1,1']);
});

const inZone = (timezone, definitions) => `{ kind: project, name: p, timezone: ${timezone} }\n---\n${definitions}`;
const TIMED = readAs('fields: { at: datetime }');
/** In London these are 01:10 and 01:50 in summer time, 01:10 and 01:50 again, and 02:00. */
const NIGHT = ['00:10', '00:50', '01:10', '01:50', '02:00'].map((time) => `2026-10-25T${time}:00Z`);

async function through(steps, times, timezone = 'Europe/London') {
  const rows = times.map((at, id) => `${id},${at}`).reverse();
  const project = await taskProject(inZone(timezone, mappingOf(steps)), { 'in.csv': ['id,at', ...rows].join('\n') });
  await project.succeed();
  return project.lines().slice(1);
}

const writing = (fields) => `write: { connection: Files, path: out.csv, fields: [${fields}] }`;

test.each([
  ['a declared field', [TIMED]],
  ['TO_DATE', [READ, 'derive: { at: TO_DATE(at) }']],
  ['a conditional', [TIMED, `derive: { at: "IIF(ISNULL(at), TO_DATE('2000-01-01'), at)" }`]],
  ...['csv', 'json', 'parquet', 'xlsx'].map((format) => [
    `a file of ${format}`,
    [
      TIMED,
      `write: { connection: Files, path: between.${format} }`,
      `read: { connection: Files, path: "between*.${format}", fields: { at: datetime } }`,
    ],
  ]),
])('%s keeps both occurrences of the repeated hour apart, and in order', async (_, steps) => {
  const reading = steps.findLastIndex((step) => step.startsWith('read'));
  const first = mappingOf(reading > 0 ? steps.slice(0, reading) : [READ, WRITE]).replace('name: m', 'name: first');
  const second = mappingOf([...steps.slice(reading), 'distinct: [at]', 'sort: [at]', writing('id')]);
  const project = await taskProject(inZone('Europe/London', `${first}---\n${second}`), {
    'in.csv': ['id,at', ...NIGHT.map((at, id) => `${id},${at}`).reverse()].join('\n'),
  });
  await project.succeed('first');
  await project.succeed();
  expect(project.lines().slice(1)).toEqual(['0', '1', '2', '3', '4']);
});

test.each([
  ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
  ['Pacific/Chatham', '2026-04-04T14:00Z'],
  ['America/Havana', '2026-11-01T05:00Z'],
  ['America/Santiago', '2026-04-05T03:00Z'],
  ['America/St_Johns', '2010-11-07T02:31Z'],
  ['Antarctica/Troll', '2026-10-25T01:00Z'],
])('times sort by their instants around the clock change of %s', async (timezone, change) => {
  const times = Array.from({ length: 61 }, (_, index) =>
    new Date(Date.parse(change) + (index - 30) * 299_999).toJSON(),
  );
  expect(await through([TIMED, 'sort: [at]', writing('id')], times, timezone)).toEqual(Object.keys(times));
});

test('a time with no offset stays as it is written, also one that the clocks skip or repeat', async () => {
  const times = ['2026-03-29 01:30:00', '2026-03-29 02:15:00', '2026-10-25 01:30:00'];
  expect(await through([TIMED, 'sort: [at]', writing('at')], times)).toEqual(times);
});

test("formulas see the project's clock, and compare and count hours by the instant", async () => {
  const formulas = {
    clock: "TO_CHAR(at, 'HH24:MI')",
    later: "IIF(at > '2026-10-25T00:50:00Z', 1, 0)",
    order: "DATE_COMPARE(at, '2026-10-25T01:10:00Z')",
    minutes: "DATE_DIFF('2026-10-25T01:10:00Z', at, 'MI')",
    hour: "TRUNC(at, 'HH')",
  };
  const steps = [TIMED, `derive: ${JSON.stringify(formulas)}`, 'sort: [at]', writing(Object.keys(formulas))];
  expect(await through(steps, NIGHT.slice(1, 4))).toEqual([
    '01:50,0,-1,20,2026-10-25 01:00:00',
    '01:10,1,0,0,2026-10-25 01:00:00+00:00',
    '01:50,1,1,-40,2026-10-25 01:00:00+00:00',
  ]);
});

test.each([
  ['a declared field', TIMED, 'at'],
  ['an undeclared field', READ, 'LTRIM(at)'],
  ['TO_DATE', READ, 'TO_DATE(at)'],
])(
  '%s with offsets counts elapsed hours across a clock change, and one without goes by the clock',
  async (_, read, at) => {
    const formulas = { hours: `DATE_DIFF('2026-10-25 06:00', ${at}, 'HH')`, later: `ADD_TO_DATE(${at}, 'HH', 3)` };
    const steps = [read, `derive: ${JSON.stringify(formulas)}`, writing('hours, later')];
    expect(await through(steps, ['2026-10-25T00:30:00+01:00', ''])).toEqual([',', '6.5,2026-10-25 02:30:00']);
    expect(await through(steps, ['2026-10-25T00:30:00'])).toEqual(['5.5,2026-10-25 03:30:00']);
  },
);

test('SET_DATE_PART keeps a time in its occurrence of the repeated hour', async () => {
  const steps = [TIMED, `derive: { at: "SET_DATE_PART(at, 'MI', 5)" }`, 'sort: [at]', writing('at')];
  expect(await through(steps, NIGHT.slice(1, 3))).toEqual(['2026-10-25 01:05:00', '2026-10-25 01:05:00+00:00']);
});

test('a join, a lookup and an aggregate tell the occurrences of the repeated hour apart', async () => {
  const steps = [
    `{ name: Other, ${TIMED} }`,
    TIMED,
    'join: { with: Other, on: [at] }',
    'lookup: { connection: Files, path: in.csv, on: [at] }',
    'aggregate: { by: [at], fields: { joined: FIRST(Other_id), found: FIRST(lookup_id), n: COUNT(*) } }',
    writing('joined, found, n'),
  ];
  expect(await through(steps, NIGHT)).toEqual(NIGHT.map((_, id) => `${id},${id},1`));
});

test('SYSDATE keeps its instant', async () => {
  const steps = ['read: { rows: 1 }', `derive: { now: SYSDATE, cut: "SYSTIMESTAMP('MI')" }`, WRITE];
  const platform = { now: () => Date.parse('2026-10-25T01:10:30.250Z') };
  const project = await taskProject(inZone('Europe/London', mappingOf(steps)), {}, { platform });
  await project.succeed();
  expect(project.lines()[1]).toBe('2026-10-25 01:10:30.25+00:00,2026-10-25 01:10:00+00:00');
});

test('a script is given the instant, and may give one back', async () => {
  const steps = [TIMED, 'script: { file: s.ts, output: { utc: text, back: datetime } }', writing('utc, back')];
  const code = 'export const onInputRow = ({ at }, give) => give({ utc: new Date(at).toJSON(), back: new Date(at) });';
  const project = await taskProject(
    { 'main.yaml': inZone('Europe/London', mappingOf(steps)), 's.ts': code },
    { 'in.csv': ['at', NIGHT[1], NIGHT[2]].join('\n') },
  );
  await project.succeed();
  expect(project.lines().slice(1)).toEqual([
    '2026-10-25T00:50:00.000Z,2026-10-25 01:50:00',
    '2026-10-25T01:10:00.000Z,2026-10-25 01:10:00+00:00',
  ]);
});

test('a watermark that was stored with no offset is its first occurrence, so it skips no row', async () => {
  const steps = [TIMED, 'filter: at > $$Since', 'derive: { mark: "SETMAXVARIABLE($$Since, at)" }', WRITE];
  const project = await taskProject(inZone('Europe/London', mappingOf(steps, 'state: { Since: datetime }')), {
    'in.csv': ['at', ...NIGHT.slice(0, 4)].join('\n'),
  });
  await project.platform.table.put(variablesKey('m'), { format: 1, values: { Since: '2026-10-25T01:30:00' } });
  expect(await project.succeed()).toMatchObject({ TargetRows: 3, Variables: { Since: '2026-10-25T01:50:00+00:00' } });
  expect((await project.succeed()).TargetRows).toBe(0);
});

test('a watermark in the repeated hour neither skips nor doubles a timestamptz', { timeout: 120_000 }, async () => {
  const mapping = mappingOf(
    [
      'read: { connection: Db, sql: "select at from a where at > :Since order by at" }',
      'derive: { mark: "SETMAXVARIABLE($$Since, at)" }',
      'write: { connection: Db, table: b, create: true, fields: [at] }',
      'write: { connection: Files, path: out.csv, fields: [at], ifExists: append }',
    ],
    'state: { Since: { type: datetime, default: 2000-01-01T00:00:00 } }',
  );
  const database = '{ kind: connection, name: Db, type: database, embedded: true }';
  const project = await taskProject(inZone('Europe/London', `${database}\n---\n${mapping}`));
  const call = (action, sql) =>
    project.host.invoke('database', { runId: 'r', step: 's', connection: 'Db', action, with: { sql } });
  await call('execute', 'create table a (at timestamptz)');
  for (const at of NIGHT) {
    await call('execute', `insert into a values ('${at}')`);
    expect((await project.succeed()).SourceRows).toBe(1);
  }
  expect(await call('query', 'select count(*) as n from a join b using (at)')).toEqual([{ n: 5 }]);
  expect(
    project
      .lines()
      .slice(1)
      .map((line) => line.slice(11)),
  ).toEqual(['01:10:00+01:00', '01:50:00+01:00', '01:10:00+00:00', '01:50:00+00:00', '02:00:00']);
});
