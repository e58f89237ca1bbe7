import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  paginateQuery,
  QueryCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import type { Item, Key, ListQuery, PutOptions, Table } from '../table.ts';
import { type Attributes, FORMAT, listNames, toAttributes, toItem, toKey, toSeconds } from './table-item.ts';

const ABSENT = '(attribute_not_exists(pk) OR expires <= :now)';
const UNEXPIRED = '(attribute_not_exists(expires) OR expires > :now)';
const WATCH_MS = { first: 40, longest: 500 };

export function awsTable(name: string, client = new DynamoDBClient()): Table {
  return new DynamoTable(name, client);
}

class DynamoTable implements Table {
  constructor(
    private readonly name: string,
    private readonly client: DynamoDBClient,
  ) {}

  async get<Value>(key: Key): Promise<Item<Value> | undefined> {
    const command = new GetItemCommand({ TableName: this.name, Key: toKey(key), ConsistentRead: true });
    return toItem((await this.client.send(command)).Item);
  }

  async put<Value>(key: Key, value: Value, options: PutOptions = {}): Promise<boolean> {
    const { ifVersion } = options;
    const writer = randomUUID();
    const attributes = Object.entries({ ...toAttributes(key, value, options), writer: { S: writer } });
    const set = attributes.filter(([, each]) => each).map(([name]) => `#${name} = :${name}`);
    const removed = attributes.filter(([, each]) => !each).map(([name]) => `#${name}`);
    const command = new UpdateItemCommand({
      TableName: this.name,
      Key: toKey(key),
      UpdateExpression: `SET ${set.join(', ')} ${removed.length > 0 ? `REMOVE ${removed.join(', ')} ` : ''}ADD version :one`,
      ExpressionAttributeNames: Object.fromEntries(attributes.map(([name]) => [`#${name}`, name])),
      ExpressionAttributeValues: {
        ...Object.fromEntries(attributes.flatMap(([name, each]) => (each ? [[`:${name}`, each]] : []))),
        ':one': { N: '1' },
        ...(ifVersion !== undefined && { ':now': toSeconds(new Date()) }),
        ...(ifVersion ? { ':version': { N: String(ifVersion) } } : {}),
      },
      ...(ifVersion !== undefined && {
        ConditionExpression: ifVersion === 0 ? ABSENT : `version = :version AND ${UNEXPIRED}`,
        ReturnValuesOnConditionCheckFailure: 'ALL_OLD',
      }),
    });
    try {
      await this.client.send(command);
      return true;
    } catch (error) {
      if (!(error instanceof ConditionalCheckFailedException)) throw error;
      // The SDK retries a call whose response was lost, and the retry then conflicts with its own write.
      return error.Item?.writer?.S === writer;
    }
  }

  async delete(key: Key): Promise<void> {
    await this.client.send(new DeleteItemCommand({ TableName: this.name, Key: toKey(key) }));
  }

  async add(key: Key, amount: number, { expiresAt }: Pick<PutOptions, 'expiresAt'> = {}): Promise<number> {
    const command = new UpdateItemCommand({
      TableName: this.name,
      Key: toKey(key),
      UpdateExpression: `SET #format = :format${expiresAt ? ', expires = :expires' : ' REMOVE expires'} ADD #value :amount, version :one`,
      ConditionExpression: UNEXPIRED,
      ExpressionAttributeNames: { '#format': 'format', '#value': 'value' },
      ExpressionAttributeValues: {
        ':format': { N: String(FORMAT) },
        ':amount': { N: String(amount) },
        ':one': { N: '1' },
        ':now': toSeconds(new Date()),
        ...(expiresAt && { ':expires': toSeconds(expiresAt) }),
      },
      ReturnValues: 'ALL_NEW',
    });
    try {
      return Number((await this.client.send(command)).Attributes?.value?.N);
    } catch (error) {
      if (!(error instanceof ConditionalCheckFailedException)) throw error;
      const begunAnew = await this.put(key, amount, { ifVersion: 0, expiresAt });
      return begunAnew ? amount : this.add(key, amount, { expiresAt });
    }
  }

  async query<Value>(partition: string, prefix = '', limit = Infinity): Promise<(Item<Value> & Key)[]> {
    const pages = paginateQuery(
      { client: this.client, ...(limit < Infinity && { pageSize: limit }) },
      {
        TableName: this.name,
        ConsistentRead: true,
        KeyConditionExpression: `pk = :pk${prefix && ' AND begins_with(sk, :prefix)'}`,
        ExpressionAttributeValues: { ':pk': { S: partition }, ...(prefix && { ':prefix': { S: prefix } }) },
      },
    );
    const found: (Item<Value> & Key)[] = [];
    for await (const { Items = [] } of pages) {
      for (const attributes of Items) {
        const item = toItem<Value>(attributes);
        if (item) found.push({ ...item, ...keyOf(attributes) });
      }
      if (found.length >= limit) break;
    }
    return found.slice(0, limit);
  }

  async list<Value>(query: ListQuery): Promise<Value[]> {
    if (query.from >= query.before) return [];
    const shards = await Promise.all(listNames(query).map((list) => this.listKeys(list, query)));
    // An item whose status has just changed can be in two lists.
    const keys = [...new Map(shards.flat().map((key) => [key.partition, key])).values()]
      .sort((a, b) => (a.partition < b.partition ? 1 : -1))
      .slice(0, query.limit);
    const items = await Promise.all(keys.map((key) => this.get<Value>(key)));
    return items.flatMap((item) => (item ? [item.value] : []));
  }

  async watch<Value>(key: Key, wanted: (value: Value) => boolean, ms: number): Promise<Item<Value> | undefined> {
    const deadline = Date.now() + ms;
    for (let pause = WATCH_MS.first; ; pause = Math.min(pause * 1.5, WATCH_MS.longest)) {
      const item = await this.get<Value>(key);
      if (item && wanted(item.value)) return item;
      if (Date.now() >= deadline) return undefined;
      await sleep(Math.min(pause, deadline - Date.now()));
    }
  }

  private async listKeys(list: string, { name, from, before, limit }: ListQuery): Promise<Key[]> {
    const index = name === undefined ? 'byStatus' : 'byName';
    const command = new QueryCommand({
      TableName: this.name,
      IndexName: index,
      KeyConditionExpression: `${index} = :list AND pk BETWEEN :from AND :before`,
      ExpressionAttributeValues: { ':list': { S: list }, ':from': { S: from }, ':before': { S: before } },
      ScanIndexForward: false,
      // BETWEEN includes `before` itself.
      Limit: limit + 1,
    });
    const { Items = [] } = await this.client.send(command);
    return Items.map(keyOf).filter(({ partition }) => partition !== before);
  }
}

function keyOf({ pk, sk }: Attributes): Key {
  return { partition: pk?.S ?? '', sort: sk?.S ?? '' };
}
