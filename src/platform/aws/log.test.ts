import { logContract } from '../log.contract.ts';
import { awsLog } from './log.ts';

logContract(() => {
  const written = [];
  const lines = () =>
    written
      .join('')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  return {
    log: awsLog({ write: (text) => written.push(text) }),
    linesOf: (runId) =>
      lines()
        .filter((line) => line.runId === runId)
        .map(({ level, message, ...fields }) => ({ level: level.toLowerCase(), message, fields })),
  };
});
