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

/** Checks every report that is stored in this table from now on. Gives the list that collects what is wrong. */
export function watchReports(table) {
  const found = [];
  const put = table.put.bind(table);
  table.put = (key, value, ...rest) => {
    if (key.sort.startsWith('task ') && value.steps) found.push(...imbalances(value));
    return put(key, value, ...rest);
  };
  return found;
}
