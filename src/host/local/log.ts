import type { JsonObject } from '#model/json.ts';
import type { Log } from '#platform/log.ts';
import type { Table } from '#platform/table.ts';
import { recordExpiry, runKey } from '#runs/record.ts';
import { printable } from '../terminal.ts';

export interface LogLine {
  readonly time: string;
  readonly level: 'info' | 'error';
  readonly message: string;
  readonly fields: JsonObject;
}

const PART = 'log#';

/** Prints each line, and keeps it with its run if it has one. */
export function localLog(table: Table, print: (line: LogLine) => void): Log {
  let count = 0;
  const line =
    (level: LogLine['level']) =>
    (message: string, { runId, ...fields }: JsonObject = {}): void => {
      const entry: LogLine = { time: new Date().toISOString(), level, message, fields };
      print(entry);
      if (typeof runId !== 'string') return;
      const key = runKey(runId, `${PART}${entry.time}#${String(count++).padStart(12, '0')}#${process.pid}`);
      // It has been printed, and a step must not fail for the sake of its log.
      table.put(key, entry, { expiresAt: recordExpiry(), unsynced: true }).catch(() => {});
    };
  return { info: line('info'), error: line('error') };
}

/** Empty on AWS, where the lines are in CloudWatch. */
export async function readLog(table: Table, runId: string): Promise<LogLine[]> {
  return (await table.query<LogLine>(runKey(runId).partition, PART)).map(({ value }) => value);
}

export function formatLine({ level, message, fields }: LogLine): string {
  const facts = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return printable(`${level === 'error' ? 'error: ' : ''}${message}${facts.join('')}`);
}
