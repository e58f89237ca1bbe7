import { z } from 'zod';
import { type CheckResult, checkConnection, hasStandIn, tryConnection } from '#host/connections/check.ts';
import { sampleInput } from '#host/local/server/sample-urls.ts';
import { type RunReport, reportRun } from '#host/runs/report.ts';
import { findRun } from '#host/runs/target.ts';
import { CommandError } from '#model/command.ts';
import type { ConnectionSpec } from '#model/connection.ts';
import { supports } from '#model/connection.ts';
import { type Fields, objectOf } from '#model/fields.ts';
import { fitInput, fitValue, type Mismatch } from '#model/input.ts';
import type { JsonObject } from '#model/json.ts';
import type { Process, Task } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import { redactFields } from '#model/secret-fields.ts';
import type { ServiceAction } from '#model/service.ts';
import { startRun } from '#runs/start.ts';
import { processUrls } from '#runs/urls.ts';
import { curlLine } from '../../monitor/curl.ts';
import { ofRun, typedValues } from '../inputs.ts';
import { defineRuntimeCall, type Runtime } from '../runtime.ts';

const NOT_BUILT = "is not in the last build that had no errors. Mend the project's errors first.";

const filled = z.object({ name: z.string(), isTask: z.boolean(), values: typedValues });

export interface Invitation {
  readonly input: Fields;
  /** Absent for what has no URL. */
  readonly call?: { readonly url: string; readonly curl: string };
}

/** The fields of a process or task, and how a caller would send these values. */
export const invitation = defineRuntimeCall(filled, async ({ values, ...which }, runtime): Promise<Invitation> => {
  const runnable = runnableOf(runtime, which);
  const { manifest } = runtime.build;
  const { input } = runnable;
  const path = runnable.kind === 'task' ? undefined : processUrls(manifest, runnable)?.rest;
  const base = path && (await runtime.apiUrl());
  if (runnable.kind === 'task' || !base) return { input };
  const body = { ...sampleInput(input), ...redactFields(asCallerSends(input, values), objectOf(input)) };
  return { input, call: { url: base + path, curl: curlLine(manifest, runnable, base + path, body) } };
});

export const start = defineRuntimeCall(
  filled,
  async ({ values, ...which }, runtime, { changes }): Promise<{ misfits: readonly Mismatch[]; runId?: string }> => {
    const runnable = runnableOf(runtime, which);
    const { value: input, misfits } = fitInput(runnable.input, values, { typed: true });
    if (misfits.length > 0) return { misfits };
    const url = await runtime.apiUrl();
    const { runId } = await startRun(runtime.platform, { runnable, input, url, startedBy: 'console' });
    changes.emit('change', 'runs');
    return { misfits, runId };
  },
);

export const outcome = defineRuntimeCall(
  ofRun,
  async ({ runId }, runtime): Promise<RunReport> => reportRun(runtime.build, await findRun(runtime, runId)),
);

export interface ConnectionTrial {
  readonly standIn: boolean;
  readonly actions: readonly (Pick<ServiceAction, 'description' | 'input' | 'testWith' | 'writes'> & {
    readonly name: string;
    readonly method: string;
  })[];
}

export const connectionActions = defineRuntimeCall(
  z.object({ name: z.string() }),
  ({ name }, runtime): ConnectionTrial => {
    const spec = connectionOf(runtime, name);
    const actions = Object.entries(supports(spec, 'http') ? spec.actions : {});
    return {
      standIn: hasStandIn(spec),
      actions: actions.map(([name, { description, input, testWith, writes, request }]) => ({
        name,
        description,
        input,
        testWith,
        writes,
        method: request.method,
      })),
    };
  },
);

export const testConnection = defineRuntimeCall(
  z.object({ name: z.string() }),
  ({ name }, runtime): Promise<CheckResult> => checkConnection(connectionOf(runtime, name), runtime.invoke),
);

export const testAction = defineRuntimeCall(
  z.object({ name: z.string(), action: z.string(), values: typedValues }),
  async ({ name, action, values }, runtime): Promise<{ misfits: readonly Mismatch[]; result?: CheckResult }> => {
    const spec = connectionOf(runtime, name);
    const written = supports(spec, 'http') ? own(spec.actions, action) : undefined;
    if (!supports(spec, 'http') || !written) throw new CommandError(`The action "${action}" ${NOT_BUILT}`);
    const { value: testWith, misfits } = fitInput(written.input, values, { typed: true });
    if (misfits.length > 0) return { misfits };
    const withValues = { ...spec, actions: { [action]: { ...written, testWith } } };
    const trial = await tryConnection(withValues, action, runtime.invoke);
    return { misfits, result: trial.actions[0] ?? trial };
  },
);

function runnableOf(
  { build: { manifest } }: Runtime,
  { name, isTask }: { name: string; isTask: boolean },
): Process | Task {
  const found = own<Process | Task>(isTask ? manifest.tasks : manifest.processes, name);
  if (found) return found;
  throw new CommandError(`"${name}" ${NOT_BUILT}`);
}

function connectionOf({ build }: Runtime, name: string): ConnectionSpec {
  const found = own(build.manifest.connections, name);
  if (found) return found;
  throw new CommandError(`"${name}" ${NOT_BUILT}`);
}

/** Each value as JSON of its field's type. One that does not fit stays as it was typed. */
function asCallerSends(fields: Fields, values: JsonObject): JsonObject {
  const entries = Object.entries(fields).flatMap(([name, field]) => {
    const typed = own(values, name);
    const { value, misfits } = fitValue(field, typed, name, { typed: true });
    return typed === undefined ? [] : [[name, misfits.length > 0 ? typed : value]];
  });
  return Object.fromEntries(entries);
}
