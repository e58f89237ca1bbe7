import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished } from 'vitest';

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/** What does not add up in a task's report: at each step, rows in = rows out + rejected + filtered. */
export function imbalances({ task, status, steps }) {
  return steps.flatMap((line) => {
    const { step, rows, rejected = 0, filtered = {}, added = 0, rolledBack = 0 } = line;
    const gone = [rows, rejected, rolledBack, ...Object.values(filtered)];
    const isGroup = steps.some((other) => step.startsWith(`${other.step}.`));
    const balances = line.in === undefined ? isGroup || status === 'Failed' : line.in + added === sum(gone);
    const areCounts = [added, ...gone].every((count) => Number.isInteger(count) && count >= 0);
    return balances && areCounts ? [] : [`${task}: ${JSON.stringify(line)}`];
  });
}

/** Fails the test if a report that is stored in this table does not add up. */
export function checkReports(table) {
  const found = [];
  onTestFinished(() => expect(found, 'Rows are conserved').toEqual([]));
  const put = table.put.bind(table);
  table.put = (key, value, ...rest) => {
    if (key.sort.startsWith('task ') && value.steps) found.push(...imbalances(value));
    return put(key, value, ...rest);
  };
}

/** The same for the reports that commands leave in the data folders under `root`. */
export function checkStoredReports(root) {
  onTestFinished(() => {
    const files = fs.readdirSync(root, { recursive: true }).filter((name) => path.basename(name) === 'table.db');
    // A test may bring the reports of 0.2, which have no balance.
    const reports = files
      .flatMap((name) => reportsIn(path.join(root, name)))
      .filter(({ steps }) => steps?.some((line) => 'in' in line));
    expect(reports.flatMap(imbalances), 'Rows are conserved').toEqual([]);
  });
}

function reportsIn(file) {
  const db = new Database(file);
  try {
    const items = db.prepare("SELECT value FROM items WHERE sort LIKE 'task %'").all();
    return items.map(({ value }) => JSON.parse(value));
  } catch {
    // Some tests damage the file on purpose.
    return [];
  } finally {
    db.close();
  }
}
