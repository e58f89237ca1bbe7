import { createHash } from 'node:crypto';
import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { encodeValue, type Item, type Key, type ListQuery, type PutOptions } from '../table.ts';

/** The DynamoDB table, as the stack has to create it. All keys are strings. */
export const TABLE_LAYOUT = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'expires',
  /** Global indexes that project keys only. Each is named after its partition key, and its sort key is `pk`. */
  indexes: ['byStatus', 'byName'],
} as const;

/** An index partition allows 1,000 writes a second, and without sharding all successful runs would share one. */
const LIST_SHARDS = 4;

export type Attributes = Record<string, AttributeValue>;

/** Raise it when a stored value changes its meaning, and teach `toItem` the older ones. */
export const FORMAT = 1;

export function toKey({ partition, sort }: Key): Attributes {
  return { pk: { S: partition }, sk: { S: sort } };
}

/** What a put sets. An attribute that is undefined is to be removed. */
export function toAttributes(
  key: Key,
  value: unknown,
  options: PutOptions,
): Record<string, AttributeValue | undefined> {
  const { listed, expiresAt } = options;
  const shard = createHash('sha256').update(key.partition).digest().readUInt8() % LIST_SHARDS;
  return {
    format: { N: String(FORMAT) },
    // A number is stored as a number, so that `add` can increment it.
    value: typeof value === 'number' ? { N: String(value) } : { S: encodeValue(value) },
    expires: expiresAt && toSeconds(expiresAt),
    byStatus: listed && { S: listName(shard, listed.status) },
    byName: listed && { S: listName(shard, listed.status, listed.name) },
  };
}

/** DynamoDB deletes an expired item days later, so readers look at the time themselves. */
export function toItem<Value>(attributes: Attributes | undefined): Item<Value> | undefined {
  if (!attributes || Number(attributes.expires?.N) <= Date.now() / 1000) return undefined;
  const { format, value, version, pk } = attributes;
  if (Number(format?.N) > FORMAT) throw new Error(`A later release of Stepgate wrote the item ${pk?.S}.`);
  return { value: JSON.parse(value?.S ?? value?.N ?? 'null'), version: Number(version?.N) };
}

export function toSeconds(time: Date): AttributeValue {
  return { N: String(Math.floor(time.getTime() / 1000)) };
}

/** The partitions of an index that a query has to read. */
export function listNames({ statuses, name }: ListQuery): string[] {
  return statuses.flatMap((status) => Array.from({ length: LIST_SHARDS }, (_, shard) => listName(shard, status, name)));
}

function listName(shard: number, status: string, name = ''): string {
  return `${shard}#${status}#${name}`;
}
