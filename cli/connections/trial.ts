import type { ConnectionSpec } from '../../lambdas/runtime/model/connection.ts';
import type { Fault } from '../../lambdas/runtime/model/fault.ts';
import type { Json, JsonObject } from '../../lambdas/runtime/model/json.ts';
import type { FunctionKind } from '../../lambdas/runtime/model/resources.ts';
import { redactFields } from '../../lambdas/runtime/model/secret-fields.ts';
import { outputType, type ServiceAction } from '../../lambdas/runtime/model/service.ts';

export type Result =
  | { readonly status: 'ok'; readonly output: Json }
  | { readonly status: 'failed'; readonly fault: Fault }
  | { readonly status: 'skipped'; readonly reason: string };

export type Trial = Result & {
  readonly name: string;
  readonly type: ConnectionSpec['type'];
  /** It was the stand-in that answered. */
  readonly standIn: boolean;
  readonly actions: readonly (Result & { readonly name: string })[];
};

/** Hands a payload to the function that opens this connection, wherever that runs. */
export type Invoke = (spec: ConnectionSpec, payload: JsonObject) => Promise<Result>;

export const FUNCTION_OF: Readonly<Record<ConnectionSpec['type'], FunctionKind>> = {
  service: 'call-rest',
  files: 'files',
  sftp: 'files',
  database: 'database',
};

/** An embedded database may have to be created first. */
const CHECK_SECONDS = 60;

export function hasStandIn(spec: ConnectionSpec): boolean {
  return 'standIn' in spec && spec.standIn !== undefined;
}

function stepOn({ name }: ConnectionSpec): JsonObject {
  return { runId: 'test-connection', step: 'test-connection', connection: name };
}

/** Reaches the server and logs in, which changes nothing. */
export function logIn(spec: ConnectionSpec, invoke: Invoke): Promise<Result> {
  return invoke(spec, { ...stepOn(spec), action: '$check', with: {}, timeoutSeconds: CHECK_SECONDS });
}

/** Logs in, and then tries a service's actions in their order, or `only` that one. */
export async function tryConnection(spec: ConnectionSpec, only: string | undefined, invoke: Invoke): Promise<Trial> {
  const step = stepOn(spec);
  const check = await logIn(spec, invoke);

  async function tryAction(name: string, { testWith, writes, timeoutSeconds, output }: ServiceAction): Promise<Result> {
    const hasValues = Object.keys(testWith).length > 0;
    if (writes && !hasValues && !only) {
      return { status: 'skipped', reason: `It writes. To call it: stepgate test-connection ${spec.name}.${name}` };
    }
    const result = await invoke(spec, { ...step, action: name, with: testWith, timeoutSeconds, firstPageOnly: true });
    if (result.status === 'ok') return { ...result, output: redactFields(result.output, outputType({ output })) };
    const lacksValues = result.status === 'failed' && result.fault.code === 'Input.Invalid' && !hasValues && !only;
    return lacksValues ? { status: 'skipped', reason: 'Its inputs have no testWith values.' } : result;
  }

  const actions: Trial['actions'][number][] = [];
  const offered = spec.type === 'service' && check.status === 'ok' ? spec.actions : {};
  for (const [name, action] of Object.entries(offered)) {
    if (!only || name === only) actions.push({ name, ...(await tryAction(name, action)) });
  }
  return { name: spec.name, type: spec.type, standIn: hasStandIn(spec), ...check, actions };
}
