import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createTable } from '#test/support/dynamo-table.ts';
import { motoMissing, startMoto } from '#test/support/moto.ts';
import { tableContract } from '../table.contract.ts';
import { awsTable } from './table.ts';

describe.skipIf(motoMissing)('the table on DynamoDB', () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  let client: DynamoDBClient;

  beforeAll(async () => {
    moto = await startMoto();
    client = new DynamoDBClient(moto.config);
    await createTable(client, 'items');
  });
  afterAll(() => moto.stop());

  // moto does not isolate requests from each other, as DynamoDB does.
  tableContract(() =>
    awsTable('items', new DynamoDBClient({ ...moto.config, requestHandler: { httpAgent: { maxSockets: 1 } } })),
  );

  test('a conditional write that the SDK sends twice has still won', async () => {
    const repeating = { send: (command) => client.send(command).then(() => client.send(command)) };
    expect(await awsTable('items', repeating).put({ partition: 'twice', sort: 's' }, 1, { ifVersion: 0 })).toBe(true);
  });

  test('an item of a later format is refused rather than misread', async () => {
    const Item = { pk: { S: 'later' }, sk: { S: 's' }, format: { N: '2' }, value: { S: '1' } };
    await client.send(new PutItemCommand({ TableName: 'items', Item }));
    await expect(awsTable('items', client).get({ partition: 'later', sort: 's' })).rejects.toThrow(/later release/);
  });
});
