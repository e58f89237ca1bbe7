// Entries are found by their index in a loop. A retry reads the loop's items again, and if finished ones have left the
// list (a file was archived, a row was marked), the others come back at lower indexes. Their entries must follow them.

import type { JournalScope } from '#model/payloads.ts';
import type { Item, Key, Table } from '#platform/table.ts';
import { recordExpiry } from '../record.ts';
import { entryKey, isBegun, isFromEarlierAttempt, type JournalEntry, writeEntry } from './entry.ts';

interface LoopVisit {
  readonly scope: JournalScope;
  /** The entry of a first attempt at this index. */
  readonly fresh: JournalEntry;
  /** What is stored at this index, for some other request. */
  readonly found: Item<JournalEntry> | undefined;
  /** The item that records at which index this request was last sent. */
  readonly pointer: Key;
  /** An equal request is certainly the same item, so the user need not confirm that. */
  readonly identifiesItem: boolean;
  /** Waits until no attempt is working on the entry. */
  read(key: Key): Promise<Item<JournalEntry> | undefined>;
}

/** Moves the entry that the request had at another index to this one. True if the entry must be read again. */
export async function followMovedItem(table: Table, visit: LoopVisit): Promise<boolean> {
  const { scope, fresh, found, pointer, identifiesItem } = visit;
  const options = { expiresAt: recordExpiry(), unsynced: true };
  const source = await findSource(table, visit);
  if (source) await table.put(changedKey(scope), null, options);
  const isMoved = found !== undefined && source !== undefined && isBegun(source.value);
  if (isMoved) {
    const { step, done } = source.value;
    const movedFrom = done && !identifiesItem ? step : undefined;
    const moved = { ...source.value, key: fresh.key, step: fresh.step, movedFrom };
    if (!(await writeEntry(table, moved, found.version))) return true;
    const blank = { notes: {}, done: undefined, doubt: undefined, choice: undefined, movedFrom: undefined };
    await writeEntry(table, { ...source.value, ...blank }, source.version);
  }
  await table.put<Key>(pointer, fresh.key, options);
  return isMoved;
}

/** Whether this execution has found an item at another index than an earlier attempt did. */
export async function hasListChanged(table: Table, scope: JournalScope): Promise<boolean> {
  return (await table.get(changedKey(scope))) !== undefined;
}

function changedKey({ id, execution }: JournalScope): Key {
  return entryKey(id, `changed-${execution}`);
}

/** Only another item at this index shows that the list has changed. Without that, an equal request is a second item. */
async function findSource(table: Table, visit: LoopVisit): Promise<Item<JournalEntry> | undefined> {
  const { fresh, found, pointer, read } = visit;
  if (!found || !isFromEarlierAttempt(found.value, fresh)) return undefined;
  // An unfinished effect of the other item must not be overwritten.
  if (!found.value.done && isBegun(found.value)) return undefined;
  const key = (await table.get<Key>(pointer))?.value;
  const source = key && (await read(key));
  return source?.value.by.outline === fresh.by.outline && isFromEarlierAttempt(source.value, fresh)
    ? source
    : undefined;
}
