import { FaultError } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { type ServiceAction, type ServiceSpec, UNKNOWN_HOST } from '#model/service.ts';
import type { Endpoints } from '#platform/platform.ts';
import { type FilesPlatform, fileOpener } from '../files/open.ts';
import { CallSecrets } from './call-secrets.ts';
import { scopeOf } from './evaluate.ts';
import { Tokens } from './oauth.ts';
import { allPages, pagesOf } from './paging.ts';
import { Pools } from './pools.ts';
import { connectionHeaders, requestOf } from './request.ts';
import { outputOf, responseOf } from './response.ts';
import { type CallContext, type CallOptions, send } from './send.ts';
import { describeStatus, statusFault } from './status.ts';

/** A service connection, for any number of calls at once. Each fault names the connection and action, and no secret. */
export interface ServiceClient {
  /** Of a paged action, the output is worked out from all its pages. */
  call(action: string, input: JsonObject, options?: CallOptions): Promise<{ status: number; output: JsonObject }>;
  /** The items of a paged action. Only one page is held at a time. */
  items(action: string, input: JsonObject, options?: CallOptions): AsyncIterable<Json>;
  /** Reads the secrets, reaches the server and logs in. */
  check(options?: CallOptions): Promise<{ status: number }>;
  close(): Promise<void>;
}

export interface ServiceEndpoints extends Endpoints {
  /** Lets a user's test answer in a service's place. */
  service?(spec: ServiceSpec, real: ServiceClient): ServiceClient;
}

export function openService(written: ServiceSpec, platform: FilesPlatform): ServiceClient {
  const pools = new Pools(written);
  const tokens = new Tokens(pools);
  const openFiles = fileOpener(platform);
  let spec: ServiceSpec | undefined;

  async function contextOf(options: CallOptions, name = ''): Promise<CallContext> {
    const { anonymous, accept: accepted = [] } = own(written.actions, name) ?? {};
    const files = { signal: options.signal, open: (name: string) => openFiles(name, options.runId ?? '') };
    spec ??= await platform.endpoints.resolve(written);
    const accept = [...accepted, ...(options.accept ?? [])];
    return {
      ...options,
      accept,
      spec: anonymous ? { ...spec, auth: undefined } : spec,
      pools: options.delivery?.watch(pools) ?? pools,
      tokens,
      files,
      secrecy: new CallSecrets(platform.secrets, options.redactor),
    };
  }

  function actionNamed(name: string, context: CallContext): ServiceAction {
    const action = own(written.actions, name);
    if (!action) throw new FaultError('Input.Invalid', 'There is no such action.');
    if (action.todo) throw new FaultError('Todo', `The action is still to be done. ${action.todo}`);
    requireAddress(context.spec);
    return action;
  }

  const service: ServiceClient = {
    async call(name, input, options = {}) {
      const context = await contextOf(options, name);
      try {
        const action = actionNamed(name, context);
        const scope = await scopeOf(action, input, context, platform);
        const response = action.paging
          ? await allPages(action, action.paging, scope, context)
          : responseOf(await send(await requestOf(action, scope({}), context), action, context), action, context);
        const output = await outputOf(action, response.status, scope({ response }));
        return { status: response.status, output: context.secrecy.redactor.hideCredentials(output, options.seal) };
      } catch (error) {
        throw context.secrecy.fault(`${written.name}.${name}`, error);
      }
    },

    async *items(name, input, options = {}) {
      const context = await contextOf(options, name);
      try {
        const action = actionNamed(name, context);
        if (!action.paging) throw new FaultError('Input.Invalid', 'The action has no "paginate", so it has no items.');
        const scope = await scopeOf(action, input, context, platform);
        for await (const { items } of pagesOf(action, action.paging, scope, context)) {
          yield* context.secrecy.redactor.hideCredentials([...items]);
        }
      } catch (error) {
        throw context.secrecy.fault(`${written.name}.${name}`, error);
      }
    },

    async check(options = {}) {
      const context = await contextOf(options);
      try {
        return await logIn(context);
      } catch (error) {
        throw context.secrecy.fault(written.name, error);
      }
    },

    close: () => pools.close(),
  };
  const endpoints: ServiceEndpoints = platform.endpoints;
  return endpoints.service?.(written, service) ?? service;
}

function requireAddress({ baseUrl }: ServiceSpec): void {
  if (new URL(baseUrl).hostname === UNKNOWN_HOST) throw new FaultError('Todo', 'The baseUrl is still to be filled in.');
}

/** A HEAD has no side effects. Few services serve their baseUrl, so only a refusal or an outage counts as failure. */
async function logIn(context: CallContext): Promise<{ status: number }> {
  const { spec, secrecy } = context;
  requireAddress(spec);
  await Promise.all(Object.values(spec.parameters).map((value) => secrecy.setting(value)));
  const request = { method: 'HEAD', url: new URL(spec.baseUrl), headers: await connectionHeaders(spec, secrecy) };
  const reply = await send(
    request,
    { repeatable: false, timeoutSeconds: 30 },
    { ...context, accept: ['3xx', '4xx', '5xx'] },
  );
  const { status } = reply;
  // 501 is how some servers say that they take no HEAD.
  if (status === 501 || (status < 500 && ![401, 403, 407, 429].includes(status))) return { status };
  if (status > 403) throw statusFault(reply, secrecy);
  const { said, detail } = describeStatus(reply, secrecy);
  throw new FaultError('Auth.Failed', `${reply.url.host} refused the login with ${said}`, detail);
}
