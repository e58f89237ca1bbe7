import { FaultError } from '#model/fault.ts';
import type { DatabaseLogin, Driver, DriverConnection } from './driver.ts';
import { connectFault } from './faults.ts';

const MAX_IDLE = 8;
/** A connection that a firewall dropped while its Lambda was frozen never responds. */
const PING_MS = 3000;

/** The idle connections to one database, which are reused between invocations. */
export class Pool {
  private readonly idle: DriverConnection[] = [];
  private closed = false;

  constructor(
    private readonly driver: Driver,
    private readonly login: () => Promise<DatabaseLogin>,
  ) {}

  /** Returns a connection that has just passed a health check, so that no statement needs a retry. */
  async take(): Promise<DriverConnection> {
    for (let connection = this.idle.pop(); connection; connection = this.idle.pop()) {
      if (connection.alive && (await within(PING_MS, connection.prepare()))) return connection;
      await Promise.all([connection, ...this.idle.splice(0)].map(discard));
    }
    const login = await this.login();
    for (let attempt = 1; ; attempt++) {
      let connection: DriverConnection | undefined;
      try {
        connection = await this.driver.connect(login);
        await connection.prepare();
        return connection;
      } catch (error) {
        if (connection) await discard(connection);
        if (error instanceof FaultError) throw error;
        const diagnosis = this.driver.diagnose(error as Error);
        if (diagnosis.cause !== 'unsent' || attempt === 3) throw connectFault(error as Error, diagnosis, login);
      }
    }
  }

  async give(connection: DriverConnection): Promise<void> {
    if (connection.alive && !this.closed && this.idle.length < MAX_IDLE) this.idle.push(connection);
    else await discard(connection);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.idle.splice(0).map(discard));
  }
}

export async function discard(connection: DriverConnection): Promise<void> {
  await within(1000, connection.close());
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
