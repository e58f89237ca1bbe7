import { FaultError } from '#model/fault.ts';
import type { Dialect, Link, Login } from './dialect.ts';
import { connectFault } from './faults.ts';

const MOST_IDLE = 8;
/** A connection that a firewall forgot while its Lambda slept never answers at all. */
const PING_MS = 3000;

/** The connections to one database that are kept between invocations. */
export class Pool {
  private readonly idle: Link[] = [];
  private closed = false;

  constructor(
    private readonly dialect: Dialect,
    private readonly login: () => Promise<Login>,
  ) {}

  /** A link that has just answered, so that no statement needs a second attempt. */
  async take(): Promise<Link> {
    for (let link = this.idle.pop(); link; link = this.idle.pop()) {
      if (link.alive && (await within(PING_MS, link.prepare()))) return link;
      await Promise.all([link, ...this.idle.splice(0)].map(discard));
    }
    const login = await this.login();
    for (let attempt = 1; ; attempt++) {
      let link: Link | undefined;
      try {
        link = await this.dialect.connect(login);
        await link.prepare();
        return link;
      } catch (error) {
        if (link) await discard(link);
        if (error instanceof FaultError) throw error;
        const diagnosis = this.dialect.diagnose(error as Error);
        if (diagnosis.cause !== 'unsent' || attempt === 3) throw connectFault(error as Error, diagnosis, login);
      }
    }
  }

  async give(link: Link): Promise<void> {
    if (link.alive && !this.closed && this.idle.length < MOST_IDLE) this.idle.push(link);
    else await discard(link);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.idle.splice(0).map(discard));
  }
}

export async function discard(link: Link): Promise<void> {
  await within(1000, link.close());
}

/** Whether `work` succeeds in that time. */
export function within(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds, false);
    work
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => clearTimeout(timer));
  });
}
