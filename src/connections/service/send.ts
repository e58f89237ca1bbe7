import { FaultError } from '#model/fault.ts';
import { isTransient } from '#model/fault-codes.ts';
import type { Field } from '#model/fields.ts';
import type { ServiceAction, ServiceSpec } from '#model/service.ts';
import type { Redactor } from '#runs/redactor.ts';
import { authorize } from './auth.ts';
import type { CallSecrets } from './call-secrets.ts';
import type { Delivery } from './delivery.ts';
import { exchange, type HttpReply, type HttpRequest } from './http.ts';
import type { FileAccess } from './multipart.ts';
import type { Tokens } from './oauth.ts';
import type { Pools } from './pools.ts';
import { isRedirect, MAX_REDIRECTS, redirected } from './redirect.ts';
import { accepts, retryAfter } from './status.ts';
import { pause, withinTime } from './time.ts';

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Statuses that are no fault, such as `404` and `5xx`. */
  readonly accept?: readonly string[];
  /**
   * The step's deadline, in milliseconds since 1970. Its state machine then owns the timeout and retries. Without this,
   * each request has the action's timeout, and an idempotent one is retried after a transient error.
   */
  readonly stepEnds?: number;
  /** The run whose `Stage` a multipart request may read. */
  readonly runId?: string;
  /** Redacts the secrets among the input. */
  readonly redactor?: Redactor;
  /** Where the output is going to be sealed, and so may hold a secret. */
  readonly seal?: Field;
  /** For trying a paged action out. */
  readonly firstPageOnly?: boolean;
  readonly delivery?: Delivery;
}

/** The context of one call. */
export interface CallContext extends CallOptions {
  readonly spec: ServiceSpec;
  readonly pools: Pick<Pools, 'own' | 'anonymous'>;
  readonly tokens: Tokens;
  readonly secrecy: CallSecrets;
  readonly files: FileAccess;
}

type RetryPolicy = Pick<ServiceAction, 'repeatable' | 'timeoutSeconds'>;

const ATTEMPTS = 3;
const FIRST_DELAY_MS = 250;

/** How many times a `Retry-After` is obeyed and, outside a step, the longest single wait. */
const WAITS = 5;
const LONGEST_WAIT_MS = 120_000;

/** The last reply to a request, whatever its status. */
export async function send(
  request: HttpRequest,
  { repeatable, timeoutSeconds }: RetryPolicy,
  context: CallContext,
): Promise<HttpReply> {
  const { signal, stepEnds, accept = [] } = context;
  const inStep = signal !== undefined && stepEnds !== undefined;
  for (let attempt = 1; ; attempt++) {
    let delay = repeatable && !inStep && attempt < ATTEMPTS ? FIRST_DELAY_MS * 4 ** (attempt - 1) : undefined;
    try {
      const reply = await (inStep
        ? follow(request, context, signal)
        : withinTime(timeoutSeconds, signal, (limited) => follow(request, context, limited)));
      if (accepts(accept, reply.status) || !isTransient(`Http.${reply.status}`)) return reply;
      // A 429 says that nothing was done. No other status promises that.
      const asked = repeatable || reply.status === 429 ? retryAfter(reply) : undefined;
      const affordable = stepEnds === undefined ? LONGEST_WAIT_MS : stepEnds - Date.now();
      if (asked !== undefined) delay = attempt <= WAITS && asked < affordable ? asked : undefined;
      if (delay === undefined) return reply;
    } catch (error) {
      if (delay === undefined || !(error instanceof FaultError && isTransient(error.fault.code))) throw error;
    }
    await pause(delay, signal);
  }
}

async function follow(first: HttpRequest, context: CallContext, signal: AbortSignal): Promise<HttpReply> {
  let request = first;
  // After a cross-origin redirect that host chooses the URL, so the credentials must not be sent again.
  let sameOrigin = true;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    sameOrigin &&= request.url.origin === first.url.origin;
    const reply = await (sameOrigin
      ? withCredentials(request, context, signal)
      : exchange(await context.pools.anonymous(context.secrecy), request, signal));
    if (!isRedirect(reply) || accepts(context.accept ?? [], reply.status)) return reply;
    request = redirected(request, reply, context.secrecy);
    if (context.spec.standIn && request.url.origin !== first.url.origin) {
      throw new FaultError('Redirect.Refused', `The stub redirected the call to ${request.url.host}, a real host.`);
    }
  }
  throw new FaultError('Redirect.Refused', `The service redirected the call more than ${MAX_REDIRECTS} times.`);
}

/** A token can be revoked before it expires, so a 401 is retried once with a new one. */
async function withCredentials(request: HttpRequest, context: CallContext, signal: AbortSignal): Promise<HttpReply> {
  const { spec, pools, secrecy, tokens } = context;
  const pool = await pools.own(secrecy);
  const authorized = await authorize(request, spec.auth, { secrecy, tokens, signal });
  const reply = await exchange(pool, authorized, signal);
  if (reply.status !== 401 || authorized.token === undefined) return reply;
  tokens.drop(authorized.token);
  return exchange(pool, await authorize(request, spec.auth, { secrecy, tokens, signal }), signal);
}
