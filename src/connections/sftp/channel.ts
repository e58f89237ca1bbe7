import type { SFTPWrapper } from 'ssh2';
import { FaultError } from '#model/fault.ts';
import type { SftpLogin } from './login.ts';

/** A server can keep SSH alive and still answer no request, which would hold up every later step too. */
const SILENCE_MS = 300_000;

/** ssh2's callback. */
export type Done<Result> = (error: Error | null | undefined, result?: Result) => void;

/** One login, from its start until it breaks or is ended. */
export class SftpChannel {
  private readonly waiting = new Set<(fault: FaultError) => void>();
  private broken = false;
  private readonly silence = setTimeout(() => this.waiting.size > 0 && this.end(), SILENCE_MS).unref();

  constructor(
    private readonly login: SftpLogin,
    private readonly onEnd: () => void,
  ) {
    const end = (): void => this.end();
    login.client.prependListener('error', end).prependListener('end', end).prependListener('close', end);
    login.sftp.on('error', end).on('end', end).on('close', end);
  }

  async send<Result>(request: (sftp: SFTPWrapper, done: Done<Result>) => void): Promise<Result> {
    if (this.broken) throw connectionLost();
    if (this.waiting.size === 0) this.silence.refresh();
    let fail: (fault: FaultError) => void = () => {};
    try {
      return await new Promise((resolve, reject) => {
        fail = reject;
        this.waiting.add(fail);
        request(this.login.sftp, (error, result) => {
          this.silence.refresh();
          // The server's own refusals have a status code.
          if (error) reject('code' in error ? error : connectionLost());
          else resolve(result as Result);
        });
      });
    } finally {
      this.waiting.delete(fail);
    }
  }

  end(): void {
    if (this.broken) return;
    this.broken = true;
    clearTimeout(this.silence);
    this.onEnd();
    for (const reject of this.waiting) reject(connectionLost());
    this.login.client.end().destroy();
  }
}

const UNSUPPORTED = 8;

/** Whether the server had the extension that a request needs, and so did it. */
export function supported(request: Promise<void>): Promise<boolean> {
  return request.then(
    () => true,
    (error: Error & { code?: unknown }) =>
      error.code === UNSUPPORTED || /does not support/.test(error.message) ? false : Promise.reject(error),
  );
}

function connectionLost(): FaultError {
  return new FaultError('Network.Failed', 'The connection to the SFTP server broke.');
}
