import { setTimeout as sleep } from 'node:timers/promises';
import { FaultError } from '#model/fault.ts';
import { DAY_MS } from '#model/time.ts';
import type { Key, Table } from '#platform/table.ts';
import { readRun, STARTER_MS } from './record.ts';

/** The runs of a process, or the attempts of a task, of which only `slots` run at once. */
export interface Queue {
  readonly of: 'process' | 'task';
  readonly name: string;
  readonly slots: number;
}

/** A place in a queue, which is served in the order of the ids. */
export interface Ticket {
  readonly id: string;
  readonly runId: string;
  /**
   * When its run acquired it. It is then valid until that run ends. Without this it is a lease, which expires unless
   * its holder renews it.
   */
  readonly since?: number;
}

/** The queued runs that one local command waits for. It starts no others. */
export interface QueueWaiters {
  add(queue: Queue, runId: string): void;
  has(runId: string): boolean;
}

const TICKET = 'ticket#';
const LEASE_MS = 15_000;
const RENEW_MS = 3000;
/** Longer than a run can hold a slot. */
const KEEP_MS = 400 * DAY_MS;
const POLL_MS = { first: 10, longest: 500 };

/** No function survives a power cut to hold its lease, and a run's ticket can be recreated from its record. */
const UNSYNCED = { unsynced: true } as const;

export function taskQueue(name: string): Queue {
  return { of: 'task', name, slots: 1 };
}

function keyIn({ of, name }: Queue, sort: string): Key {
  return { partition: `queue#${of}#${name}`, sort };
}

/** Sorts after every id that the queue has given out. */
export async function nextTicketId(table: Table, queue: Queue): Promise<string> {
  return String(await table.add(keyIn(queue, 'count'), 1, UNSYNCED)).padStart(12, '0');
}

/** Adds a ticket that is valid until the run ends. Idempotent. */
export async function enqueue(table: Table, queue: Queue, id: string, runId: string): Promise<void> {
  await table.put<Ticket>(keyIn(queue, TICKET + id), { id, runId, since: Date.now() }, UNSYNCED);
}

function dequeue(table: Table, queue: Queue, id: string): Promise<void> {
  return table.delete(keyIn(queue, TICKET + id), UNSYNCED);
}

/**
 * Assigns the free slots to the first tickets, and returns all that hold one. Anyone may call it at any time: a slot is
 * free once its ticket has expired or its run has ended, so a holder that crashes need not release it.
 */
export async function admit(table: Table, queue: Queue): Promise<Ticket[]> {
  const slots = keyIn(queue, 'slots');
  for (;;) {
    const { value: ids = [], version = 0 } = (await table.get<string[]>(slots)) ?? {};
    const items = await Promise.all(ids.map((id) => table.get<Ticket>(keyIn(queue, TICKET + id))));
    const held = await standing(table, queue, items);
    const free = queue.slots - held.length;
    if (free <= 0) return held;
    const first = await table.query<Ticket>(slots.partition, TICKET, queue.slots);
    const next = first.filter(({ value }) => !held.some(({ id }) => id === value.id)).slice(0, free);
    if (next.length === 0) return held;
    const admitted = await standing(table, queue, next);
    if (admitted.length < next.length) continue;
    const holders = [...held, ...admitted];
    const heldIds = holders.map(({ id }) => id);
    const expiresAt = new Date(Date.now() + KEEP_MS);
    if (await table.put(slots, heldIds, { ifVersion: version, expiresAt, ...UNSYNCED })) return holders;
  }
}

/** The valid tickets among the items. Removes those of runs that have ended. */
async function standing(
  table: Table,
  queue: Queue,
  items: readonly ({ readonly value: Ticket } | undefined)[],
): Promise<Ticket[]> {
  const checked = items.map(async (item) => {
    if (!item) return [];
    if (await stands(table, queue, item.value)) return [item.value];
    await dequeue(table, queue, item.value.id);
    return [];
  });
  return (await Promise.all(checked)).flat();
}

async function stands(table: Table, { of }: Queue, { id, runId, since }: Ticket): Promise<boolean> {
  if (since === undefined) return true;
  const run = await readRun(table, runId);
  // An Express run has no record until it ends.
  if (!run) return Date.now() - since < STARTER_MS;
  // A run that is resumed queues again.
  return run.status === 'RUNNING' && (of === 'task' || run.ticket === id);
}

/** A ticket that is renewed while this function is running. It must be released. */
export class QueueLease {
  private readonly loss = new AbortController();
  private readonly timer = setInterval(() => this.renew(), RENEW_MS).unref();
  private renewal = Promise.resolve();
  private isHeld = false;

  constructor(
    private readonly table: Table,
    private readonly queue: Queue,
    private readonly ticket: Omit<Ticket, 'since'>,
  ) {}

  /** Aborted if the lease expired, as when a laptop sleeps, and another took its slot. */
  get signal(): AbortSignal {
    return this.loss.signal;
  }

  /**
   * Waits for a slot, and returns false if none is free within `ms`. While there is none, `isShared` is called with the
   * holders, and can let the caller share one of their slots.
   */
  async acquire(
    ms: number,
    signal?: AbortSignal,
    isShared?: (holders: readonly Ticket[]) => Promise<boolean>,
  ): Promise<boolean> {
    const deadline = Date.now() + ms;
    await this.write();
    for (let pause = POLL_MS.first; ; pause = Math.min(pause * 1.3, POLL_MS.longest)) {
      signal?.throwIfAborted();
      const holders = await admit(this.table, this.queue);
      this.isHeld = holders.some(({ id }) => id === this.ticket.id);
      if (this.isHeld || (await isShared?.(holders))) return true;
      if (Date.now() >= deadline) return false;
      await sleep(pause);
    }
  }

  /** With `heir`, the slot passes to that run until it ends. */
  async release(heir?: string): Promise<void> {
    const { table, queue, ticket } = this;
    clearInterval(this.timer);
    await this.renewal;
    if (heir !== undefined && this.isHeld) return enqueue(table, queue, ticket.id, heir);
    // A failed release must not fail the work: the lease expires by itself.
    await dequeue(table, queue, ticket.id).catch(() => {});
  }

  private write(): Promise<boolean> {
    const expiresAt = new Date(Date.now() + LEASE_MS);
    return this.table.put(keyIn(this.queue, TICKET + this.ticket.id), this.ticket, { expiresAt, ...UNSYNCED });
  }

  private renew(): void {
    const renewed = this.renewal.then(async () => {
      const wasHeld = this.isHeld;
      await this.write();
      const slots = await this.table.get<string[]>(keyIn(this.queue, 'slots'));
      if (!wasHeld || slots?.value.includes(this.ticket.id)) return;
      const reason = `${this.queue.name} was unresponsive for more than ${LEASE_MS / 1000} s, and another run took its turn.`;
      this.loss.abort(new FaultError('State.Conflict', reason));
    });
    // Several renewals in a row have to fail before the lease expires.
    this.renewal = renewed.catch(() => {});
  }
}
