import { CALLEE, type MockAnswer } from '#compiler/test/model.ts';
import { actionInput } from '#connections/service/input.ts';
import type { ServiceClient, ServiceEndpoints } from '#connections/service/open.ts';
import { outputOf } from '#connections/service/response.ts';
import { accepts } from '#connections/service/status.ts';
import type { ConnectionSpec } from '#model/connection.ts';
import { isOnThisMachine, supports } from '#model/connection.ts';
import { FaultError } from '#model/fault.ts';
import { isObject, type JsonObject } from '#model/json.ts';
import type { Manifest } from '#model/manifest.ts';
import type { ServiceAction, ServiceSpec } from '#model/service.ts';
import type { Endpoints } from '#platform/platform.ts';
import { evaluatePortable } from '#xquery/evaluate/portable.ts';
import type { Mocks } from './mocks.ts';

function remedyFor(spec: ConnectionSpec): string {
  if (supports(spec, 'http')) return 'Mock its actions';
  if (supports(spec, 'sql')) return 'Mock the task that uses it, or make it embedded in this environment';
  return 'Mock the task or the step that uses it, or give it a standIn';
}

/** Every connection in a test is resolved here, and only those on this machine are allowed. */
export function sandboxedEndpoints(local: Endpoints, mocks: Mocks, manifest: Manifest): ServiceEndpoints {
  return {
    async resolve(spec) {
      if (isOnThisMachine(spec)) return local.resolve(spec);
      throw mocks.refuse(
        spec.name,
        `The run opens ${spec.name}, and a test reaches no real server. ${remedyFor(spec)}.`,
      );
    },
    service: (spec, real) => mockedService(spec, real, mocks, manifest),
  };
}

/** Steps and mappings both call a service through this, so the same mocks answer both. */
function mockedService(spec: ServiceSpec, real: ServiceClient, mocks: Mocks, manifest: Manifest): ServiceClient {
  function take(name: string, given: JsonObject): MockedCall {
    const action = spec.actions[name] as ServiceAction;
    const callee = CALLEE.action(spec.name, name);
    const input = inputOf(callee, action, given);
    const answer = mocks.take(callee, input);
    if (!answer && !spec.standIn) throw mocks.unmocked(callee, input);
    return { action, input, answer };
  }

  return {
    ...real,
    async call(name, given, options) {
      const { action, input, answer } = take(name, given);
      if (!answer) return real.call(name, given, options);
      const status = Number(/^Http\.(\d+)$/.exec(answer.fault?.code ?? '')?.[1]);
      if (!accepts([...(action.accept ?? []), ...(options?.accept ?? [])], status)) {
        const result = (await mocks.give(answer)) as JsonObject;
        return {
          status: 200,
          output: Object.fromEntries(Object.keys(action.output).map((key) => [key, result[key] ?? null])),
        };
      }
      await mocks.give({ ...answer, fault: undefined });
      const body = isObject(answer.fault?.detail) ? (answer.fault.detail.body ?? null) : null;
      const known = Object.fromEntries(Object.entries(input).map(([key, value]) => [`input.${key}`, value]));
      const variables = { ...known, response: { status, headers: {}, body, text: null } };
      return {
        status,
        output: await outputOf(action, status, ({ value }) =>
          evaluatePortable(value, variables, { manifest, now: mocks.clock.now() }),
        ),
      };
    },
    async *items(name, given, options) {
      const { answer } = take(name, given);
      yield* answer
        ? [((await mocks.give(answer)) as JsonObject).items ?? []].flat()
        : real.items(name, given, options);
    },
  };
}

/** Invalid input fails with the real client's message, so that a recorded fault is reproduced. */
function inputOf(callee: string, action: ServiceAction, given: JsonObject): JsonObject {
  try {
    return actionInput(action.input, given);
  } catch (error) {
    if (!(error instanceof FaultError)) throw error;
    throw FaultError.of({ ...error.fault, reason: `${callee}: ${error.fault.reason}` });
  }
}

interface MockedCall {
  readonly action: ServiceAction;
  readonly input: JsonObject;
  readonly answer: MockAnswer | undefined;
}
