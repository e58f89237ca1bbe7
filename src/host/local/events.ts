import type { BusEvent, Events } from '#platform/events.ts';
import type { Log } from '#platform/log.ts';
import type { Key, Table } from '#platform/table.ts';
import { RunRefusal } from '#runs/run.ts';

const UNDELIVERED = 'undelivered';

/** The local event bus. An event stays in the table until it is delivered, so none is lost if the sender crashes. */
export class LocalEvents implements Events {
  private readonly delivering = new Map<string, Promise<void>>();

  constructor(
    private readonly table: Table,
    private readonly target: (event: BusEvent) => Promise<unknown>,
    private readonly log: Log,
  ) {}

  async send(event: BusEvent): Promise<void> {
    await this.table.put(keyOf(event), event);
    this.deliver(event);
  }

  /** Delivers what any process has left. One that is being delivered elsewhere comes twice, as it may on AWS. */
  async redeliver(): Promise<void> {
    for (const { value } of await this.table.query<BusEvent>(UNDELIVERED)) this.deliver(value);
  }

  get busy(): boolean {
    return this.delivering.size > 0;
  }

  /** Resolves when the deliveries that are in progress have ended, well or not. */
  async delivered(): Promise<void> {
    await Promise.all(this.delivering.values());
  }

  private deliver(event: BusEvent): void {
    if (this.delivering.has(event.id)) return;
    const delivery = this.target(event)
      .then(() => this.table.delete(keyOf(event)))
      .catch((error: Error) => {
        if (!(error instanceof RunRefusal)) this.log.error(`An event waits for another try by serve: ${error.message}`);
      })
      .finally(() => this.delivering.delete(event.id));
    this.delivering.set(event.id, delivery);
  }
}

function keyOf({ id }: BusEvent): Key {
  return { partition: UNDELIVERED, sort: id };
}
