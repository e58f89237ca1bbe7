import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';

export interface Key {
  readonly partition: string;
  readonly sort: string;
}

export interface Item<Value = Json> {
  readonly value: Value;
  /** Counts the writes, from 1. */
  readonly version: number;
}

export interface PutOptions {
  /** Write only if the item is at this version; 0 means only if there is none. */
  readonly ifVersion?: number;
  /**
   * Skips the sync to disk: faster, but a power cut may undo the write. A process crash never does. AWS syncs every
   * write.
   */
  readonly unsynced?: boolean;
  /** After this time the item reads as absent. Default: it never expires. */
  readonly expiresAt?: Date;
  /** What `list` finds it by. Without it, the item is in no list. */
  readonly listed?: { readonly name: string; readonly status: string };
}

export interface ListQuery {
  readonly statuses: readonly string[];
  readonly name?: string;
  /** Only partitions from this one on. */
  readonly from: string;
  /** Only partitions below this one. */
  readonly before: string;
  readonly limit: number;
}

/** Small items with conditional writes: run status, keys, locks, tokens, sequences and kept state. */
export interface Table {
  get<Value = Json>(key: Key): Promise<Item<Value> | undefined>;
  /** False if the condition did not hold. A value above `ITEM_BYTES` is the fault `Data.TooLarge`. */
  put<Value = Json>(key: Key, value: Value, options?: PutOptions): Promise<boolean>;
  delete(key: Key, options?: Pick<PutOptions, 'unsynced'>): Promise<void>;
  /** Adds to a counter that starts at 0, atomically, and returns the new count. */
  add(key: Key, amount: number, options?: Pick<PutOptions, 'expiresAt' | 'unsynced'>): Promise<number>;
  /**
   * The first `limit` items (default: all) of one partition whose sort key begins with `prefix`, in the order of that
   * key.
   */
  query<Value = Json>(partition: string, prefix?: string, limit?: number): Promise<(Item<Value> & Key)[]>;
  /** The values of listed items, highest partition first. On AWS a write may take a moment to show here. */
  list<Value = Json>(query: ListQuery): Promise<Value[]>;
  /** The item as soon as its value is `wanted`; or undefined once `ms` have passed. */
  watch<Value = Json>(key: Key, wanted: (value: Value) => boolean, ms: number): Promise<Item<Value> | undefined>;
}

/** DynamoDB holds 400 KB in an item, keys and attribute names included. */
const ITEM_BYTES = 390 * 1024;

/** Serialises a value, identically on AWS and locally. */
export function encodeValue(value: unknown): string {
  const text = JSON.stringify(value);
  if (Buffer.byteLength(text) <= ITEM_BYTES) return text;
  throw new FaultError('Data.TooLarge', `A stored value can be at most ${ITEM_BYTES / 1024} KB.`);
}

/** Where a process, task or mapping keeps `what` between runs. `stepgate state` shows and resets a whole owner. */
export function keptKey(owner: string, what: string): Key {
  return { partition: `kept#${owner}`, sort: what };
}
