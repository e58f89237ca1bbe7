import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

/** The worker thread's code. It is sent as text, so it cannot refer to anything outside itself. */
async function serve(load: NodeJS.Require): Promise<void> {
  const { parentPort, workerData } = load('node:worker_threads') as typeof import('node:worker_threads');
  const { PGlite } = load(workerData.library) as typeof import('@electric-sql/pglite');
  const { fsyncSync } = load('node:fs') as typeof import('node:fs');
  // By default PGlite syncs nothing, so after a power cut a task's watermark could be ahead of its rows.
  const durable = ['-c', 'fsync=on', '-c', 'wal_sync_method=fsync'];
  const db = await PGlite.create(workerData.folder, { startParams: [...PGlite.defaultStartParams, ...durable] });
  // Emscripten passes fsync on to a hook of the file system, which all files share and which it leaves unset.
  const { FS } = db.Module;
  const { rows } = await db.query<{ data_directory: string }>('SHOW data_directory');
  const { node } = FS.lookupPath(`${rows[0]?.data_directory}/PG_VERSION`, {});
  Object.assign((node as unknown as { stream_ops: object }).stream_ops, {
    fsync(stream: { nfd: number; node: { mode: number } }): void {
      if (process.platform !== 'win32' || FS.isFile(stream.node.mode)) fsyncSync(stream.nfd);
    },
  });
  parentPort?.on('message', async (request: Uint8Array | null) => {
    const reply: Uint8Array[] = [];
    if (request) await db.execProtocolRawStream(request, { onRawData: (data) => reply.push(data.slice()) });
    else await db.close();
    parentPort.postMessage(Buffer.concat(reply));
  });
  parentPort?.postMessage(null);
}

/** PGlite on a folder. It has a thread of its own, so that a long statement blocks nothing and can be ended. */
export class PgliteWorker {
  private constructor(private readonly worker: Worker) {}

  /** Only the holder of the folder's lock may call this. */
  static async start(folder: string): Promise<PgliteWorker> {
    // A database whose creation was cut short holds nothing yet, and cannot be opened.
    const unfinished = `${folder}.unfinished`;
    if (fs.existsSync(unfinished)) fs.rmSync(folder, { recursive: true, force: true });
    if (!fs.existsSync(folder)) fs.writeFileSync(unfinished, '');
    const library = createRequire(import.meta.url).resolve('@electric-sql/pglite');
    const engine = new PgliteWorker(
      new Worker(`(${serve})(require)`, { eval: true, execArgv: [], workerData: { library, folder } }),
    );
    await engine.reply();
    fs.rmSync(unfinished, { force: true });
    return engine;
  }

  /** Gives the reply to whole messages of PostgreSQL's protocol. One call at a time. */
  exchange(messages: Uint8Array): Promise<Buffer> {
    this.worker.postMessage(messages);
    return this.reply();
  }

  async close(): Promise<void> {
    this.worker.postMessage(null);
    await this.reply().finally(() => this.kill());
  }

  /** Terminates it like a crash: committed data is recovered at the next start. */
  async kill(): Promise<void> {
    await this.worker.terminate();
  }

  private async reply(): Promise<Buffer> {
    const exit = new AbortController();
    const stop = (): void => exit.abort();
    this.worker.once('exit', stop);
    try {
      const [bytes] = await once(this.worker, 'message', { signal: exit.signal });
      return bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : Buffer.alloc(0);
    } finally {
      this.worker.off('exit', stop);
    }
  }
}
