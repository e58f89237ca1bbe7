import type { Json } from '#model/json.ts';
import type { Execution, ExecutionId } from '#platform/machines.ts';
import type { VisitSummary } from '../interpreter/visit.ts';
import type { Sql } from './sql.ts';

export interface ExpressRecord {
  readonly execution: Execution;
  readonly visits: readonly VisitSummary[];
}

/** A visit that had the execution's own input does not repeat it. */
interface Stored {
  readonly execution: Execution;
  readonly visits: readonly (Omit<VisitSummary, 'input'> & { readonly input?: Json })[];
}

const BATCH_MS = 200;
const BATCH_LENGTH = 128 * 1024;

/**
 * The history of Express executions. Like AWS's logs it is written in batches, so a crash may lose the last moment.
 * A batch is one row, found by the range of its names: those of runs sort by time, so few ranges overlap.
 */
export class ExpressLog {
  readonly #sql: Sql;
  readonly #keep: number;
  readonly #onError: (error: unknown) => void;
  #names: string[] = [];
  #records: string[] = [];
  #length = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(sql: Sql, keep: number, onError: (error: unknown) => void) {
    this.#sql = sql;
    this.#keep = keep;
    this.#onError = onError;
  }

  add({ execution, visits }: ExpressRecord): void {
    const record = JSON.stringify({ execution, visits: visits.map((visit) => toStored(visit, execution)) });
    this.#names.push(execution.name);
    this.#records.push(record);
    this.#length += record.length;
    if (this.#length >= BATCH_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** The latest of this name. */
  find({ machine, name }: ExecutionId): ExpressRecord | undefined {
    this.flush();
    const sql = `SELECT records AS json FROM express_batches INDEXED BY express_names
                 WHERE greatest >= ?1 AND least <= ?1 AND instr(records, json_quote(?1)) ORDER BY total`;
    const found = this.#sql
      .allJson<Stored[]>(sql, name)
      .flat()
      .findLast(({ execution }) => execution.name === name && execution.machine === machine);
    if (!found) return undefined;
    const { execution, visits } = found;
    return { execution, visits: visits.map((visit) => ({ input: execution.input, ...visit })) };
  }

  flush(): void {
    const [names, records] = [this.#names.splice(0).sort(), this.#records.splice(0)];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#length = 0;
    if (records.length === 0) return;
    const [least = '', greatest = least] = [names[0], names.at(-1)];
    try {
      this.#sql.transaction(() => {
        const sql = 'INSERT INTO express_batches SELECT coalesce(max(total), 0) + ?, ?, ?, ? FROM express_batches';
        this.#sql.run(sql, records.length, least, greatest, `[${records.join()}]`);
        this.#sql.run('DELETE FROM express_batches WHERE total <= last_insert_rowid() - ?', this.#keep);
      });
    } catch (error) {
      this.#onError(error);
    }
  }
}

function toStored(visit: VisitSummary, execution: Execution): Stored['visits'][number] {
  const { name, type, status, startedAt, endedAt, attempts, attempt, failure, exit } = visit;
  const input = visit.input === execution.input ? undefined : visit.input;
  return { name, type, status, input, startedAt, endedAt, attempts, attempt, failure, exit };
}
