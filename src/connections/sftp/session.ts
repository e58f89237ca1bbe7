import type { SFTPWrapper } from 'ssh2';
import { type Done, SftpChannel } from './channel.ts';
import type { SftpLogin } from './login.ts';

/** Long enough for the steps of a run to share a login, and short of what firewalls and partners' limits allow. */
const IDLE_MS = 10_000;

/** A live connection. It stays open until it is released. */
export interface SftpLease {
  /** Sends one request. It fails with `Network.Failed` if the connection breaks, which ssh2 may never tell it. */
  send<Result = void>(request: (sftp: SFTPWrapper, done: Done<Result>) => void): Promise<Result>;
  release(): void;
}

/** One shared login to a server: opened on demand, reopened when it breaks, and closed when idle. */
export class SftpSession {
  private channel: Promise<SftpChannel> | undefined;
  private leases = 0;
  private idleSince = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly logIn: () => Promise<SftpLogin>) {}

  async lease(): Promise<SftpLease> {
    // Timers do not run while a Lambda is frozen, so check the clock.
    if (this.leases === 0 && Date.now() - this.idleSince > IDLE_MS) void this.close();
    clearTimeout(this.timer);
    this.leases++;
    const release = (): void => {
      if (--this.leases > 0) return;
      this.idleSince = Date.now();
      this.timer = setTimeout(() => void this.close(), IDLE_MS).unref();
    };
    try {
      const channel = await this.current();
      return { send: (request) => channel.send(request), release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    const { channel } = this;
    this.channel = undefined;
    (await channel?.catch(() => undefined))?.end();
  }

  private current(): Promise<SftpChannel> {
    if (this.channel) return this.channel;
    const forget = (): void => {
      if (this.channel === channel) this.channel = undefined;
    };
    const channel = this.logIn().then((login) => new SftpChannel(login, forget));
    channel.catch(forget);
    this.channel = channel;
    return channel;
  }
}
