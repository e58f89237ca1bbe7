import fs from 'node:fs';
import type { Socket } from 'node:net';
import path from 'node:path';
import { PGLiteSocketHandler, type PGLiteSocketHandlerOptions } from '@electric-sql/pglite-socket';
import {
  fatal,
  messageText,
  messageType,
  query,
  SEND_ROWS,
  SET_COMPLETE,
  SYNC,
  splitMessages,
  WELCOME,
} from './protocol.ts';
import { PgliteWorker } from './worker.ts';

const COPY = /^(COPY .* FROM) STDIN( \(FORMAT csv\))$/s;
const COPIED = 'stepgate-copy.csv';
/** A statement whose client has left gets this long to end by itself, since ending it restarts the database. */
const GRACE_MS = 250;

interface Client {
  readonly socket: Socket;
  /** Its messages are handled one after another. */
  work: Promise<void>;
  admitted?: true;
  /** Its first query, which gives the session its settings. */
  settings?: Buffer;
  /** Messages that need no answer yet. */
  readonly held: Buffer[];
  /** A COPY whose rows are still coming. */
  copy?: { readonly sql: string; readonly file: number } | undefined;
  /** Present while it has the database to itself. */
  unlock?: (() => void) | undefined;
}

/**
 * Serves PGlite's one session to many clients. pglite-socket's own queue lets their messages mix between
 * transactions, so here each has the database to itself until it is idle again.
 */
export class EmbeddedServer {
  private readonly clients = new Set<Client>();
  private lockQueue = Promise.resolve();
  private engine: Promise<PgliteWorker> | undefined;
  private applied: Buffer | undefined;
  /** The client whose own SET is in force. */
  private changedBy: Client | undefined;
  private closing = false;

  /** A client logs in with `token` as its user name. */
  constructor(
    private readonly folder: string,
    private readonly token: string,
  ) {}

  accept(socket: Socket): void {
    const client: Client = { socket, work: Promise.resolve(), held: [] };
    const then = (step: () => Promise<void>): Promise<void> => {
      client.work = client.work.then(step).catch((error: Error) => this.crashed(client, error));
      return client.work;
    };
    const queryQueue = {
      enqueue: (_: number, bytes: Uint8Array) => then(() => this.handle(client, Buffer.from(bytes))),
      clearQueueForHandler: () => {},
      clearTransactionIfNeeded: async () => {},
    } as unknown as PGLiteSocketHandlerOptions['queryQueue'];
    this.clients.add(client);
    void new PGLiteSocketHandler({ queryQueue }).attach(socket);
    socket.on('end', () => socket.destroy());
    // The handler removes all 'close' listeners, including this one, but only after the event.
    socket.on('close', () => {
      const killTimer = setTimeout(() => client.unlock && this.endEngine('kill'), GRACE_MS);
      void then(() => this.leave(client)).finally(() => clearTimeout(killTimer));
    });
    socket.resume();
  }

  /** Lets the transaction that is under way end. The other clients are told that nothing of theirs has begun. */
  async close(): Promise<void> {
    this.closing = true;
    await this.lockQueue;
    for (const { socket } of this.clients) rejectClient(socket);
    await this.endEngine('close');
  }

  private async handle(client: Client, bytes: Buffer): Promise<void> {
    const { socket, held } = client;
    const type = messageType(bytes);
    if (!socket.writable || type === 'X') return;
    if (!client.admitted) {
      if (!bytes.includes(`user\0${this.token}\0`)) return void socket.end(fatal('28000', 'unknown user'));
      client.admitted = true;
      return void socket.write(WELCOME);
    }
    if (client.copy) return this.copying(client, client.copy, bytes);
    if (!'QSH'.includes(type)) return void held.push(bytes);
    if (!client.settings) {
      // Answered at once, so that logging in never waits for another client's transaction.
      client.settings = bytes;
      return void socket.write(SET_COMPLETE);
    }
    if (!client.unlock && !(await this.lock(client))) return;
    const copy = type === 'Q' && COPY.exec(messageText(bytes));
    if (!copy) return this.answer(client, Buffer.concat([...held.splice(0), bytes]));
    // PGlite cannot wait for a COPY's rows, so they are gathered in a file.
    client.copy = { sql: `${copy[1]} '${COPIED}'${copy[2]}`, file: fs.openSync(path.join(this.folder, COPIED), 'w') };
    socket.write(SEND_ROWS);
  }

  private async copying(client: Client, { sql, file }: NonNullable<Client['copy']>, bytes: Buffer): Promise<void> {
    const type = messageType(bytes);
    if (type === 'd') return fs.appendFileSync(file, bytes.subarray(5));
    const statement = type === 'c' ? sql : "DO $$ BEGIN RAISE 'the rows of a COPY did not arrive'; END $$";
    await this.answer(client, query(statement), () => this.endCopy(client));
  }

  private endCopy(client: Client): void {
    if (!client.copy) return;
    fs.closeSync(client.copy.file);
    fs.rmSync(path.join(this.folder, COPIED), { force: true });
    client.copy = undefined;
  }

  private async lock(client: Client): Promise<boolean> {
    const before = this.lockQueue;
    let end = (): void => {};
    this.lockQueue = new Promise((resolve) => {
      end = resolve;
    });
    await before;
    if (this.closing || !client.socket.writable) {
      rejectClient(client.socket);
      end();
      return false;
    }
    client.unlock = () => {
      client.unlock = undefined;
      end();
    };
    if (client.settings && (!this.applied?.equals(client.settings) || (this.changedBy ?? client) !== client)) {
      await this.exchange(Buffer.concat([query('RESET ALL'), client.settings]));
      [this.applied, this.changedBy] = [client.settings, undefined];
    }
    return true;
  }

  private async answer(client: Client, request: Buffer, before = (): void => {}): Promise<void> {
    const reply = splitMessages(await this.exchange(request));
    const asksIfReady = messageType(splitMessages(request).at(-1) ?? request) !== 'H';
    // After an error PGlite sends ReadyForQuery immediately, and again for the Sync.
    const ready = asksIfReady ? reply.findLast((each) => messageType(each) === 'Z') : undefined;
    before();
    client.socket.write(Buffer.concat(reply.filter((each) => messageType(each) !== 'Z' || each === ready)));
    if (reply.some((each) => messageType(each) === 'C' && /^(RE)?SET$/.test(messageText(each))))
      this.changedBy = client;
    if (ready && messageType(ready.subarray(5)) === 'I') client.unlock?.();
  }

  private async exchange(request: Buffer): Promise<Buffer> {
    this.engine ??= PgliteWorker.start(this.folder);
    return (await this.engine).exchange(request);
  }

  /** One that failed to start has nothing to end. */
  private endEngine(how: 'close' | 'kill'): Promise<unknown> | undefined {
    return this.engine?.then(
      (engine) => engine[how](),
      () => {},
    );
  }

  private async leave(client: Client): Promise<void> {
    this.clients.delete(client);
    this.endCopy(client);
    // The ROLLBACK goes before the Sync, which would commit a statement that was still giving rows.
    if (client.unlock) await this.exchange(Buffer.concat([query('ROLLBACK'), SYNC, query('ROLLBACK')]));
    client.unlock?.();
  }

  private async crashed(client: Client, error: Error): Promise<void> {
    client.socket.end(fatal('58000', `The embedded database in ${this.folder} failed: ${error.message}`));
    if (!client.unlock) return;
    await this.endEngine('kill');
    [this.engine, this.applied] = [undefined, undefined];
    this.endCopy(client);
    client.unlock();
  }
}

/** 57P03 tells the client that its statement never began, so that it may send it to the next owner. */
function rejectClient(socket: Socket): void {
  if (socket.writable) socket.end(fatal('57P03', 'the embedded database is passing to another process'));
}
