import fs from 'node:fs';
import path from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { settleSeconds } from '#model/file-triggers.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { textStream } from '#platform/files/streams.ts';
import { LocalTable } from '#platform/local/table.ts';
import { writeFiles } from '#test/support/cli.ts';
import { filesPlatform } from '#test/support/files.ts';
import { motoMissing, startMoto } from '#test/support/moto.ts';
import { createHandler } from './handler.ts';

const definitions = (keys, more) => `
kind: connection
name: Inbox
${keys}
---
kind: taskflow
name: Load
input: { path: text }
triggers:
  - file: { connection: Inbox, match: "in/*", ${more} }
  - file: { connection: Inbox, match: "in/*.csv" }
steps:
  - wait: 1s
`;

function setUp(keys, storage?, more = '') {
  const { platform, data } = filesPlatform(definitions(keys, more));
  const executions = new Map();
  // As on AWS, a second start under one name starts nothing.
  const machines = {
    start: vi.fn(async (execution, { input }) => void executions.set(JSON.stringify(execution), input.path)),
  };
  const whole = { ...platform, storage: storage ?? platform.storage, table: new LocalTable(':memory:'), machines };
  const folder = path.join(data, 'files/Inbox');
  /** Each call is a new Lambda, which knows only what the table holds. */
  const send = (event) => createHandler(whole)(event);
  const poll = () => {
    vi.setSystemTime(Date.now() + settleSeconds({}) * 1000);
    return send({ poll: 'Inbox' });
  };
  return { platform: whole, folder, machines, send, poll, started: () => [...executions.values()] };
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'] });
  return () => void vi.useRealTimers();
});

describe.each(['type: files', 'type: sftp\nstandIn: true'])('polling %j', (keys) => {
  test('a matching file starts one run, once it has stopped changing', async () => {
    const { folder, send, poll, started } = setUp(keys);
    writeFiles(folder, { 'in/a.csv': '1', 'in/b.csv.filepart': '', 'in/old/c.csv': '', 'd.csv': '' });
    await poll();
    await send({ poll: 'Inbox' });
    fs.appendFileSync(path.join(folder, 'in/a.csv'), '2');
    await poll();
    expect(started()).toEqual([]);
    await Promise.all([poll(), poll()]);
    await poll();
    expect(started()).toEqual(['in/a.csv']);
  });

  test('by default, an upload that pauses for 8 s starts one run when it is complete', async () => {
    const { folder, send, poll, started } = setUp(keys);
    writeFiles(folder, { 'in/a.csv': '1' });
    await poll();
    vi.setSystemTime(Date.now() + 8000);
    await send({ poll: 'Inbox' });
    expect(started()).toEqual([]);
    fs.appendFileSync(path.join(folder, 'in/a.csv'), '2');
    await poll();
    await poll();
    expect(started()).toEqual(['in/a.csv']);
  });

  test('files do not run again when their folder was missing for a while', async () => {
    const { folder, platform, poll, started } = setUp(keys);
    const [watched, away] = [path.join(folder, 'in'), path.join(folder, 'away')];
    const remembered = () => platform.table.query('files#Load#Inbox');
    const after = async (change) => {
      change();
      for (let polls = 0; polls < 3; polls++) await poll();
    };
    await after(() => writeFiles(folder, { 'in/a.csv': '1' }));
    await after(() => fs.renameSync(watched, away));
    await after(() => fs.renameSync(away, watched));
    expect(started()).toEqual(['in/a.csv']);
    await after(() => fs.renameSync(watched, away));
    expect(await remembered()).toHaveLength(1);
    await after(() => vi.setSystemTime(Date.now() + 31 * 86_400_000));
    expect(await remembered()).toEqual([]);
  });

  test('settle waits out an upload that pauses', async () => {
    const { folder, poll, started } = setUp(keys, undefined, 'settle: 2m');
    writeFiles(folder, { 'in/a.csv': '1' });
    for (let polls = 0; polls < 4; polls++) await poll();
    fs.appendFileSync(path.join(folder, 'in/a.csv'), '2');
    for (let polls = 0; polls < 4; polls++) await poll();
    expect(started()).toEqual([]);
    await poll();
    expect(started()).toEqual(['in/a.csv']);
  });

  test.each([
    ['.done', 'in/a.csv.done'],
    ['.done', 'in/a.done'],
    ['_SUCCESS', 'in/_SUCCESS'],
  ])('with the marker %s, a file waits for a %s that is not older than itself', async (marker, name) => {
    const { folder, poll, started } = setUp(keys, undefined, `marker: ${marker}`);
    writeFiles(folder, { 'in/a.csv': '1' });
    await poll();
    await poll();
    writeFiles(folder, { [name]: '' });
    fs.utimesSync(path.join(folder, name), 1000, 1000);
    await poll();
    expect(started()).toEqual([]);
    writeFiles(folder, { [name]: 'new' });
    await poll();
    await poll();
    expect(started()).toEqual(['in/a.csv']);
  });

  test('a file starts another run when it is replaced, or comes back', async () => {
    const { folder, poll, started } = setUp(keys);
    const [file, archived] = [path.join(folder, 'in/a.csv'), path.join(folder, 'archived')];
    const changes = [
      () => writeFiles(folder, { 'in/a.csv': '1' }),
      () => fs.utimesSync(file, 1000, 1000),
      () => fs.renameSync(file, archived),
      () => fs.renameSync(archived, file),
    ];
    const counts = [];
    for (const change of changes) {
      change();
      await poll();
      await poll();
      counts.push(started().length);
    }
    expect(counts).toEqual([1, 2, 2, 3]);
  });
});

test('a start that fails holds up no other file, and is made up for', async () => {
  const { folder, machines, poll, started } = setUp('type: files');
  writeFiles(folder, { 'in/a.csv': '', 'in/b.csv': '' });
  await poll();
  machines.start.mockRejectedValueOnce(new Error('Throttled'));
  await expect(poll()).rejects.toThrow('Throttled');
  expect(started()).toHaveLength(1);
  await poll();
  expect(started().sort()).toEqual(['in/a.csv', 'in/b.csv']);
});

describe.skipIf(motoMissing)('on S3', () => {
  let client: S3Client;
  beforeAll(async () => {
    const moto = await startMoto();
    client = new S3Client(moto.config);
    await client.send(new CreateBucketCommand({ Bucket: 'own' }));
    return moto.stop;
  });

  test("a marker's event starts the run of its file", async () => {
    const { platform, send, started } = setUp('type: files\nprefix: marked', awsStorage('own', client), 'marker: .ok');
    const spec = platform.manifest.connections.Inbox;
    const counts = [];
    for (const name of ['in/a.csv', 'in/a.ok']) {
      await platform.storage.files(spec).write(name, textStream(['1']), 'fail');
      await send({ detail: { bucket: { name: 'own' }, object: { key: spec.prefix + name } } });
      counts.push(started().length);
    }
    expect([counts, started()]).toEqual([[0, 1], ['in/a.csv']]);
  });

  test('an event starts one run however often it comes, and the poll finds only what had none', async () => {
    const { platform, send, poll, started } = setUp('type: files', awsStorage('own', client));
    const store = platform.storage.files(platform.manifest.connections.Inbox);
    const created = (key, name = 'own') => send({ source: 'aws.s3', detail: { bucket: { name }, object: { key } } });
    for (const name of ['in/a b.csv', 'in/missed.csv', 'out.csv']) await store.write(name, textStream(['1']), 'fail');

    await created('files/Inbox/in/missed.csv', 'another');
    for (const key of ['in/a+b.csv', 'in/a b.csv', 'out.csv', 'in/gone.csv', 'in/'])
      await created(`files/Inbox/${key}`);
    expect(started()).toEqual(['in/a b.csv']);
    await poll();
    await store.write('in/a b.csv', textStream(['2']), 'replace');
    await created('files/Inbox/in/a b.csv');
    expect(started()).toEqual(['in/a b.csv', 'in/missed.csv', 'in/a b.csv']);
  });
});
