import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import * as s3 from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '#connections/sftp/store.ts';
import { startStub } from '#connections/sftp/stub.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { textStream } from '#platform/files/streams.ts';
import { localStorage } from '#platform/local/storage.ts';
import { fileStoreContract } from '#platform/storage.contract.ts';
import { scratchFolder, writeFiles } from '../support/cli.ts';
import { motoMissing, startMoto } from '../support/moto.ts';
import { sshdMissing, startSshd } from '../support/sshd.ts';

const onDisk = (store, folder) => ({
  store,
  folder,
  everything: async () => fs.readdirSync(folder, { recursive: true }).sort(),
});

/** What a store does with what only a disk has: links and permissions. */
function diskContract(open) {
  fileStoreContract(open);

  test('no link leads out of the root, and one that stays inside is followed', async () => {
    const { store, folder } = await open();
    const outside = scratchFolder({ secret: 'x' });
    await store.write('real', textStream(['inside']), 'fail');
    fs.symlinkSync(outside, path.join(folder, 'out'));
    fs.symlinkSync(path.join(outside, 'secret'), path.join(folder, 'leak'));
    fs.symlinkSync(path.join(outside, 'made'), path.join(folder, 'dangling'));
    fs.symlinkSync('real', path.join(folder, 'alias'));

    for (const name of ['leak', 'out/secret']) await expect(store.read(name)).rejects.toThrow();
    await expect(store.delete('out/secret')).rejects.toThrow();
    await expect(store.move('real', 'out/moved', 'fail')).rejects.toThrow();
    for (const name of ['leak', 'out/new/a', 'dangling', 'dangling/a']) {
      await expect(store.write(name, textStream(['y']), 'append')).rejects.toThrow();
    }
    expect(fs.readdirSync(outside)).toEqual(['secret']);
    expect(fs.readFileSync(path.join(outside, 'secret'), 'utf8')).toBe('x');

    const listed = [];
    for await (const { name } of store.list('', { deep: true })) listed.push(name);
    expect(listed.sort()).toEqual(['alias', 'real']);
    expect(await text(await store.read('alias'))).toBe('inside');
  });

  test('a long append through a link goes to the file, which keeps its permissions', async () => {
    const { store, folder } = await open();
    await store.write('real', textStream(['old']), 'fail');
    fs.chmodSync(path.join(folder, 'real'), 0o666);
    fs.symlinkSync('real', path.join(folder, 'alias'));
    await store.write('alias', Readable.from([Buffer.alloc(600_000)]), 'append');
    const { size, mode } = fs.statSync(path.join(folder, 'real'));
    expect([size, mode & 0o777]).toEqual([600_003, 0o666]);
  });

  test('a replaced file keeps its permissions', async () => {
    const { store, folder } = await open();
    await store.write('pay.csv', textStream(['old']), 'fail');
    fs.chmodSync(path.join(folder, 'pay.csv'), 0o600);
    await store.write('pay.csv', textStream(['new']), 'replace');
    expect(fs.statSync(path.join(folder, 'pay.csv')).mode & 0o777).toBe(0o600);
  });
}

describe('a folder', () => {
  diskContract(async () => {
    const data = scratchFolder();
    return onDisk(localStorage(data).files({ name: 'Files' }), path.join(data, 'files/Files'));
  });

  test('a seed is copied once, and replaces nothing', async () => {
    const seed = scratchFolder({ 'in/a.csv': 'sample', 'b.csv': 'sample' });
    const data = scratchFolder({ 'files/Files/b.csv': 'mine' });
    const open = () => localStorage(data).files({ name: 'Files', seed });
    expect(await text(await open().read('in/a.csv'))).toBe('sample');
    expect(await text(await open().read('b.csv'))).toBe('mine');
    await open().delete('in/a.csv');
    expect(await open().stat('in/a.csv')).toBeUndefined();
  });

  test("emptying a run's stage leaves the others", async () => {
    const data = scratchFolder({ 'stage/r1/a/b': '', 'stage/r10/c': '' });
    await localStorage(data).emptyStage('r1');
    expect(fs.readdirSync(path.join(data, 'stage'))).toEqual(['r10']);
  });
});

describe('the SFTP stub', () => {
  diskContract(async () => {
    const data = scratchFolder();
    const written = { name: 'Partner', host: '127.0.0.1', user: 'stand-in', root: '/', standIn: {} };
    const spec = await startStub(written, { data, onClose: onTestFinished });
    return onDisk(openStore(spec, { onClose: onTestFinished }), path.join(data, 'files/Partner'));
  });
});

describe.skipIf(sshdMissing)('OpenSSH', () => {
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  beforeAll(async () => {
    sshd = await startSshd();
    return sshd.stop;
  });

  function open(root) {
    const spec = { host: sshd.host, port: sshd.port, user: sshd.user, privateKey: { secret: 'key' }, root };
    return openStore(spec, { secrets: { read: async () => sshd.privateKey }, onClose: onTestFinished });
  }

  diskContract(async () => {
    const folder = fs.mkdtempSync(path.join(sshd.root, 'test-'));
    return onDisk(open(`${folder}/`), folder);
  });

  test.each(['.', '~', './'])('the root %s is the folder that the login begins in', async (root) => {
    const name = `${randomUUID()}/a`;
    await open(root).write(name, textStream(['x']), 'fail');
    expect(fs.readFileSync(path.join(sshd.root, name), 'utf8')).toBe('x');
  });

  test('under the root /, a path is the whole path', async () => {
    writeFiles(sshd.root, { 'whole.txt': 'x' });
    expect(await text(await open('/').read(`${sshd.root}/whole.txt`))).toBe('x');
  });

  test('a root that is not there is a fault, and not an empty folder', async () => {
    await expect(open(`${sshd.root}/nope`).list('in').next()).rejects.toThrow(/root.*nope/);
  });
});

describe.skipIf(motoMissing)('S3', () => {
  const Bucket = 'stepgate-test';
  let moto: Awaited<ReturnType<typeof startMoto>>;
  let client: s3.S3Client;
  beforeAll(async () => {
    moto = await startMoto();
    client = new s3.S3Client(moto.config);
    await client.send(new s3.CreateBucketCommand({ Bucket }));
  });
  afterAll(() => moto.stop());

  async function open(through = client) {
    const Prefix = `${randomUUID()}/`;
    async function everything() {
      const { Contents = [] } = await client.send(new s3.ListObjectsV2Command({ Bucket, Prefix }));
      const { Uploads = [] } = await client.send(new s3.ListMultipartUploadsCommand({ Bucket, Prefix }));
      return [...Contents, ...Uploads].map(({ Key }) => Key.slice(Prefix.length));
    }
    return { store: awsStorage(Bucket, through).files({ prefix: Prefix }), everything, Prefix };
  }

  /** A client that shows each request to `before`. */
  function watched(before) {
    const other = new s3.S3Client(moto.config);
    const middleware =
      (next, { commandName }) =>
      async (request) => {
        await before(commandName, request.input);
        return next(request);
      };
    other.middlewareStack.add(middleware, { step: 'initialize' });
    return other;
  }

  fileStoreContract(open);

  test('an append starts again if the object changes between its read and its write', async () => {
    let interfere: (() => Promise<unknown>) | undefined;
    const { store, Prefix } = await open(watched(async (name) => name === 'PutObjectCommand' && interfere?.()));
    await store.write('log', textStream(['1']), 'fail');
    interfere = () => {
      interfere = undefined;
      return client.send(new s3.PutObjectCommand({ Bucket, Key: `${Prefix}log`, Body: '12' }));
    };
    await store.write('log', textStream(['3']), 'append');
    expect(await text(await store.read('log'))).toBe('123');
  });

  test('a move that has appended is not retried when its source cannot be deleted', async () => {
    const reset = Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    const { store } = await open(watched((name) => name === 'DeleteObjectCommand' && Promise.reject(reset)));
    await store.write('a', textStream(['1']), 'fail');
    await expect(store.move('a', 'log', 'append')).rejects.toMatchObject({ fault: { code: 'File.Failed' } });
  });

  // moto does not check this condition, as S3 does.
  test.each([
    [9 * 1024 * 1024, 1],
    [1, 9 * 1024 * 1024],
  ])('an append in parts (%i and %i bytes) ends on condition that the object is unchanged', async (old, added) => {
    const conditions = [];
    const note = (name, { IfMatch }) => name === 'CompleteMultipartUploadCommand' && conditions.push(IfMatch);
    const { store } = await open(watched(note));
    await store.write('log', Readable.from([Buffer.alloc(old)]), 'fail');
    const { tag } = await store.stat('log');
    await store.write('log', Readable.from([Buffer.alloc(added)]), 'append');
    expect(conditions.at(-1)).toBe(tag);
  });

  test('an append to an object that is taken away meanwhile begins a new one', async () => {
    let take: (() => Promise<unknown>) | undefined;
    const { store, Prefix } = await open(watched(async (name) => name === 'GetObjectCommand' && take?.()));
    await store.write('log', textStream(['1']), 'fail');
    take = () => {
      take = undefined;
      return client.send(new s3.DeleteObjectCommand({ Bucket, Key: `${Prefix}log` }));
    };
    await store.write('log', textStream(['2']), 'append');
    expect(await text(await store.read('log'))).toBe('2');
  });

  test.each([
    ['append', '12'],
    ['fail', '2'],
  ])('a write (%s) whose reply is lost is neither repeated nor taken for another file', async (ifExists, expected) => {
    const lossy = new s3.S3Client(moto.config);
    let losing = false;
    const lose =
      (next, { commandName }) =>
      async (request) => {
        const reply = await next(request);
        if (!losing || commandName !== 'PutObjectCommand') return reply;
        losing = false;
        throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
      };
    lossy.middlewareStack.add(lose, { step: 'deserialize' });
    const { store } = await open(lossy);
    if (ifExists === 'append') await store.write('log', textStream(['1']), 'fail');
    losing = true;
    await expect(store.write('log', textStream(['2']), ifExists)).rejects.toThrow('A reply from S3 was lost');
    expect(await text(await store.read('log'))).toBe(expected);
  });

  test('listing and emptying go through every page, and pass over folder markers', async () => {
    const storage = awsStorage(
      Bucket,
      watched((name, input) => name === 'ListObjectsV2Command' && Object.assign(input, { MaxKeys: 2 })),
    );
    for (const key of ['r1/', 'r1/a', 'r1/b', 'r1/c', 'r1/d/', 'r1/d/e', 'r10/f']) {
      await client.send(new s3.PutObjectCommand({ Bucket, Key: `stage/${key}`, Body: 'x' }));
    }
    const listed = [];
    for await (const { path } of storage.stage('r1').list('', { deep: true })) listed.push(path);
    expect(listed).toEqual(['a', 'b', 'c', 'd/e']);
    await storage.emptyStage('r1');
    const { Contents } = await client.send(new s3.ListObjectsV2Command({ Bucket, Prefix: 'stage/' }));
    expect(Contents.map(({ Key }) => Key)).toEqual(['stage/r10/f']);
  });

  test('a large object is moved in parts', async () => {
    const sent = [];
    const { store } = await open(watched((name) => sent.push(name)));
    const bytes = randomBytes(65 * 1024 * 1024);
    await store.write('big', Readable.from([bytes]), 'fail');
    await store.move('big', 'done/big', 'fail');
    expect(sent).toContain('UploadPartCopyCommand');
    expect((await buffer(await store.read('done/big'))).equals(bytes)).toBe(true);
  });

  test('a bucket that is not there is named', async () => {
    const store = awsStorage(Bucket, client).files({ bucket: 'no-such-bucket', prefix: '' });
    await expect(store.check()).rejects.toThrow('There is no bucket "no-such-bucket"');
  });
});
