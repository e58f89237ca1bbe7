import {
  DescribeExecutionCommand,
  type DescribeExecutionOutput,
  type HistoryEvent,
  ListExecutionsCommand,
  type MapRunListItem,
  paginateGetExecutionHistory,
  paginateListMapRuns,
  RedriveExecutionCommand,
  SendTaskFailureCommand,
  SendTaskSuccessCommand,
  SFNClient,
  type SFNClientConfig,
  StartExecutionCommand,
  StartSyncExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import type { Failure } from '#model/fault.ts';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { EXPRESS_SUFFIX } from '#model/resources.ts';
import type { Execution, ExecutionId, ExecutionStatus, Machines } from '../machines.ts';
import { AT_MOST_ONCE, despiteThrottling } from './at-most-once.ts';
import { consoleUrl } from './console.ts';
import { toSteps } from './machine-history.ts';

const TOKEN_GONE = ['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'];

/** `arnPrefix` is `arn:<partition>:states:<region>:<account>:stateMachine:`. */
export function awsMachines(arnPrefix: string, config: SFNClientConfig = {}): Machines {
  const client = new SFNClient(config);
  // Express executions are not deduplicated by name.
  const express = new SFNClient({ ...config, ...AT_MOST_ONCE });
  const arnOf = ({ machine, name }: ExecutionId): string =>
    `${arnPrefix.replace(/stateMachine:$/, 'execution:')}${machine}:${name}`;

  return {
    async start({ machine, name }, input) {
      const request = { stateMachineArn: arnPrefix + machine, name, input: JSON.stringify(input) };
      return (await unless(['ExecutionAlreadyExists'], client.send(new StartExecutionCommand(request)))) !== undefined;
    },
    async startSync(id, input) {
      const request = { stateMachineArn: arnPrefix + id.machine, name: id.name, input: JSON.stringify(input) };
      const ended = await despiteThrottling(
        () => express.send(new StartSyncExecutionCommand(request)),
        ({ name }) => name === 'ThrottlingException',
      );
      return { ...toExecution(id, ended), input };
    },
    async redrive(id) {
      await client.send(new RedriveExecutionCommand({ executionArn: arnOf(id) }));
    },
    async stop(id, failure) {
      await client.send(new StopExecutionCommand({ executionArn: arnOf(id), ...fitted(failure) }));
    },
    async sendTaskSuccess(taskToken, output) {
      const command = new SendTaskSuccessCommand({ taskToken, output: JSON.stringify(output) });
      return (await unless(TOKEN_GONE, client.send(command))) !== undefined;
    },
    async sendTaskFailure(taskToken, failure) {
      const command = new SendTaskFailureCommand({ taskToken, ...fitted(failure) });
      return (await unless(TOKEN_GONE, client.send(command))) !== undefined;
    },
    async describe(id) {
      if (id.machine.endsWith(EXPRESS_SUFFIX)) return undefined;
      const command = new DescribeExecutionCommand({ executionArn: arnOf(id) });
      const described = await unless(['ExecutionDoesNotExist'], client.send(command));
      return described && toExecution(id, described);
    },
    async history(id) {
      if (id.machine.endsWith(EXPRESS_SUFFIX)) return [];
      return toSteps((await unless(['ExecutionDoesNotExist'], eventsOf(client, arnOf(id)))) ?? []);
    },
    iterationFailure: (id) => iterationFailure(client, arnOf(id)),
    // An Express execution's ARN ends in an id that only its starter knows.
    consoleUrl: (id) => consoleUrl(id.machine.endsWith(EXPRESS_SUFFIX) ? arnPrefix + id.machine : arnOf(id)),
  };
}

async function eventsOf(client: SFNClient, executionArn: string): Promise<HistoryEvent[]> {
  const events: HistoryEvent[] = [];
  for await (const page of paginateGetExecutionHistory({ client, pageSize: 1000 }, { executionArn })) {
    events.push(...(page.events ?? []));
  }
  return events;
}

async function iterationFailure(client: SFNClient, executionArn: string): Promise<Failure | undefined> {
  let latest: MapRunListItem | undefined;
  for await (const { mapRuns = [] } of paginateListMapRuns({ client }, { executionArn })) {
    for (const run of mapRuns) if (!latest || Number(run.startDate) > Number(latest.startDate)) latest = run;
  }
  if (!latest) return undefined;
  for (const statusFilter of ['FAILED', 'TIMED_OUT'] as const) {
    const { executions } = await client.send(new ListExecutionsCommand({ mapRunArn: latest.mapRunArn, statusFilter }));
    // The list is newest first, and a later failure may only be a consequence of an earlier one.
    const iteration = executions?.at(-1)?.executionArn;
    if (!iteration) continue;
    const failure = failureOf(await client.send(new DescribeExecutionCommand({ executionArn: iteration })));
    return failure.error === ITERATION_FAILED ? ((await iterationFailure(client, iteration)) ?? failure) : failure;
  }
  return undefined;
}

type Described = Omit<DescribeExecutionOutput, 'stateMachineArn'>;

function toExecution({ machine, name }: ExecutionId, described: Described): Execution {
  const status: ExecutionStatus = described.status === 'PENDING_REDRIVE' ? 'RUNNING' : (described.status ?? 'RUNNING');
  return {
    machine,
    name,
    status,
    input: JSON.parse(described.input ?? 'null'),
    startedAt: Number(described.startDate),
    redrives: described.redriveCount ?? 0,
    ...(described.output !== undefined && { output: JSON.parse(described.output) }),
    ...(status !== 'RUNNING' && { endedAt: Number(described.stopDate) }),
    ...(status !== 'RUNNING' && status !== 'SUCCEEDED' && { failure: failureOf(described) }),
  };
}

function failureOf({ status, error, cause }: Described): Failure {
  return status === 'TIMED_OUT' ? { error: 'States.Timeout' } : { error, cause };
}

/** AWS refuses a longer error or cause, and the failure would never arrive. */
function fitted({ error, cause }: Failure): Failure {
  return { error: error?.slice(0, 256), cause: cause?.slice(0, 32_768) };
}

/** Undefined where AWS refuses with one of these errors. */
async function unless<Result>(names: readonly string[], call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Error && names.includes(error.name)) return undefined;
    throw error;
  }
}
