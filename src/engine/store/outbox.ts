import { randomUUID } from 'node:crypto';
import type { Failure } from '#model/fault.ts';
import { fitsIn } from '#model/json.ts';
import { ACCOUNT, executionArn, machineArn, REGION } from '../arns.ts';
import type { StatusEvent } from '../options.ts';
import type { BufferedWriter } from './committer.ts';
import type { ExecutionRow } from './executions.ts';
import type { Sql } from './sql.ts';

/** EventBridge leaves out the input, and then the output, of an event that would be larger than this. */
const DATA_BYTES = 248 * 1024;

/** Status events are stored with the change that they report, and removed once they have been delivered. */
export class Outbox {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  add(ended: ExecutionRow, owner: string): StatusEvent {
    const event = statusEvent(ended);
    this.#sql.run('INSERT INTO outbox VALUES (?, ?, ?, ?)', event.id, ended.key, owner, JSON.stringify(event));
    return event;
  }

  /** Returns the write that removes it. */
  delivered({ id }: StatusEvent): BufferedWriter {
    return { write: () => this.#sql.run('DELETE FROM outbox WHERE id = ?', id) };
  }

  takeOver(dead: string, owner: string): StatusEvent[] {
    const events = this.#sql.allJson<StatusEvent>('SELECT event AS json FROM outbox WHERE owner = ?', dead);
    this.#sql.run('UPDATE outbox SET owner = ? WHERE owner = ?', owner, dead);
    return events;
  }
}

function statusEvent(row: ExecutionRow): StatusEvent {
  const arn = executionArn(row, 'STANDARD');
  const hasOutput = fitsIn(row.output, DATA_BYTES);
  const hasInput = fitsIn([row.input, hasOutput ? row.output : null], DATA_BYTES);
  const { error, cause }: Failure = row.status === 'TIMED_OUT' ? {} : JSON.parse(row.failure ?? '{}');
  return {
    version: '0',
    id: randomUUID(),
    'detail-type': 'Step Functions Execution Status Change',
    source: 'aws.states',
    account: ACCOUNT,
    time: new Date(row.endedAt ?? row.startedAt).toISOString().replace(/\.\d+/, ''),
    region: REGION,
    resources: [arn],
    detail: {
      executionArn: arn,
      stateMachineArn: machineArn(row.machine),
      name: row.name,
      status: row.status,
      startDate: row.startedAt,
      stopDate: row.endedAt,
      input: hasInput ? row.input : null,
      inputDetails: { included: hasInput },
      output: hasOutput ? row.output : null,
      outputDetails: row.output === null ? null : { included: hasOutput },
      error: error ?? null,
      cause: cause ?? null,
      redriveCount: row.redrives,
    },
  };
}
