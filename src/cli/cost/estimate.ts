import type { Mode } from '#model/asl.ts';
import { ANSWER_SECONDS } from '#model/limits.ts';
import type { Build, Machine, Process } from '#model/manifest.ts';
import { type CostAssumptions, functionCall, type MeteredUsage, sum, usageOf } from './usage.ts';

/** US dollars, at the list prices of us-east-1, with Lambda on arm64. */
export const PRICES = {
  transition: 25 / 1e6,
  expressRun: 1 / 1e6,
  expressGigabyteSecond: 0.00001667,
  call: 0.2 / 1e6,
  lambdaGigabyteSecond: 0.0000133334,
  request: 3.5 / 1e6,
  logGigabyte: 0.5,
  tableWrite: 0.625 / 1e6,
};

/** The minimum memory that Express bills. */
const EXPRESS_GIGABYTES = 64 / 1024;

/** The assumed size of each line in an Express run's log. */
const EVENT_GIGABYTES = 1 / 2 ** 20;

interface Estimate {
  readonly name: string;
  readonly mode: Mode;
  readonly modeReason: string;
  /** Billed state transitions. An Express run has none. */
  readonly transitions: number;
  readonly lambdaCalls: number;
  /** For a million runs. */
  readonly dollars: Readonly<Record<'stepFunctions' | 'lambda' | 'api' | 'logs' | 'journal' | 'total', number>>;
}

export function estimate({ machines }: Build, process: Process, assumed: CostAssumptions): Estimate {
  const { name, mode, modeReason, access } = process;
  const steps = usageOf((machines[process.machine] as Machine).definition, mode, assumed);
  const usage = sum(steps, ...around(process, steps, assumed));
  // An Express execution logs two events of its own, two for each state, and three more for a call.
  const events = 2 * usage.expressRuns + 2 * usage.expressStates + (usage.expressRuns > 0 ? 3 * steps.calls : 0);
  const stepFunctions =
    usage.transitions * PRICES.transition +
    usage.expressRuns * PRICES.expressRun +
    usage.expressSeconds * EXPRESS_GIGABYTES * PRICES.expressGigabyteSecond;
  const lambda = usage.calls * PRICES.call + usage.gigabyteSeconds * PRICES.lambdaGigabyteSecond;
  const api = access ? PRICES.request : 0;
  const logs = events * EVENT_GIGABYTES * PRICES.logGigabyte;
  const journal = usage.tableWrites * PRICES.tableWrite;
  return {
    name,
    mode,
    modeReason,
    transitions: usage.transitions,
    lambdaCalls: usage.calls,
    dollars: {
      stepFunctions: perMillion(stepFunctions),
      lambda: perMillion(lambda),
      api: perMillion(api),
      logs: perMillion(logs),
      journal: perMillion(journal),
      total: perMillion(stepFunctions + lambda + api + logs + journal),
    },
  };
}

/** The price of a million runs, rounded to the cent. */
function perMillion(price: number): number {
  return Math.round(price * 1e6 * 100) / 100;
}

/** The functions that start a run and end it. The gateway runs for as long as its caller waits. */
function around(
  { kind, mode, access }: Process,
  steps: MeteredUsage,
  { callSeconds }: CostAssumptions,
): MeteredUsage[] {
  const waited = kind === 'process' ? Math.min(steps.seconds, ANSWER_SECONDS) : 0;
  return [
    access ? functionCall('gateway', callSeconds + waited) : functionCall('start-run', callSeconds),
    ...(access && access !== 'anonymous' ? [functionCall('authorizer', callSeconds)] : []),
    ...(mode === 'STANDARD' ? [functionCall('run-ended', callSeconds)] : []),
  ];
}
