import { InvalidArgumentError } from 'commander';
import { buildProject } from '#host/project.ts';
import { columns } from '#host/terminal.ts';
import type { Command } from '../command.ts';
import { estimate, PRICES } from '../cost/estimate.ts';
import type { CostAssumptions } from '../cost/usage.ts';

export default {
  usage(usage) {
    usage
      .option('--rounds <count>', 'how many iterations each loop has', parseAmount, 10)
      .option('--call-seconds <seconds>', 'how long a call of a Lambda takes', parseAmount, 0.1)
      .option('--task-seconds <seconds>', 'how long a task takes', parseAmount, 10);
  },
  run(_args, options) {
    const build = buildProject(options);
    const { rounds, callSeconds, taskSeconds } = options;
    const assumptions = { rounds, callSeconds, taskSeconds };
    const processes = Object.values(build.manifest.processes).map((process) => estimate(build, process, assumptions));
    const rows = processes.map(({ name, mode, modeReason, transitions, lambdaCalls, dollars }) => [
      name,
      mode === 'EXPRESS' ? 'Express' : 'Standard',
      amount(transitions),
      amount(lambdaCalls),
      dollars.total.toLocaleString('en-US', { style: 'currency', currency: 'USD' }),
      modeReason,
    ]);
    const table = columns([
      ['PROCESS', 'MODE', 'TRANSITIONS', 'LAMBDA CALLS', 'A MILLION RUNS', 'WHY THIS MODE'],
      ...rows,
    ]);
    return {
      json: { processes, assumptions, prices: PRICES },
      text: rows.length > 0 ? `${table}\n\n${assumptionsText(assumptions)}` : 'The project has no processes.',
    };
  },
} satisfies Command<CostAssumptions>;

function assumptionsText({ rounds, callSeconds, taskSeconds }: CostAssumptions): string {
  return `These are estimates. They assume:
  - the longest path through each process, with no retry or catch, and ${rounds} iterations of each loop (--rounds)
  - ${callSeconds} s for each Lambda call (--call-seconds), and ${taskSeconds} s for a task (--task-seconds)
  - that a process with a URL is called by it, and that an Express run logs 1 KB for each event
  - the list prices of us-east-1, with no free tier
Left out: subprocesses, subscribers and tasks that are runs of their own; S3, SES, DynamoDB beyond the journal of effects, and data transfer.`;
}

function amount(count: number): string {
  return count.toLocaleString('en-US', { maximumFractionDigits: 1 });
}

function parseAmount(text: string): number {
  if (/^\d{1,9}(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number such as 10 or 0.5.');
}
