import type { Dispatcher } from 'undici';
import type { Pools } from './pools.ts';

/** A gateway forwarded the request but got no response. 520 and 524 are Cloudflare's 502 and 504. */
const ANSWER_LOST = [502, 504, 520, 524];

/** Watches the requests of one call, to tell afterwards whether the service may have acted on any. */
export class Delivery {
  private accepted = false;
  private unanswered = false;

  get mayHaveActed(): boolean {
    return this.accepted || this.unanswered;
  }

  watch(pools: Pools): Pick<Pools, 'own' | 'anonymous'> {
    return {
      own: async (secrecy) => this.intercept(await pools.own(secrecy)),
      anonymous: async (secrecy) => this.intercept(await pools.anonymous(secrecy)),
    };
  }

  private intercept(pool: Dispatcher): Dispatcher {
    return pool.compose(
      (dispatch) => (options, handler) =>
        dispatch(options, {
          // This is called once there is a connection, just before the request is written to it.
          onRequestStart: (...given) => {
            this.unanswered = true;
            handler.onRequestStart?.(...given);
          },
          onResponseStart: (controller, status, ...rest) => {
            if (status >= 200) this.answered(status);
            handler.onResponseStart?.(controller, status, ...rest);
          },
          onResponseData: (...given) => handler.onResponseData?.(...given),
          onResponseEnd: (...given) => handler.onResponseEnd?.(...given),
          onResponseError: (...given) => handler.onResponseError?.(...given),
        }),
    );
  }

  /** A 307 or 308 asks for the request to be sent elsewhere. Other redirects may lead to its result. */
  private answered(status: number): void {
    this.unanswered = ANSWER_LOST.includes(status);
    this.accepted ||= status < 307;
  }
}
