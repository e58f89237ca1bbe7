import type { JsonObject } from '#model/json.ts';

/** The `source` of all that Stepgate puts on its bus. One rule hands it to the `start-run` function. */
export const EVENT_SOURCE = 'stepgate';

/** `id` is the same when one event is sent again, so that it starts no second run. */
export type BusEvent =
  /** A message for every subscriber of a topic. */
  | { readonly kind: 'message'; readonly id: string; readonly topic: string; readonly message: JsonObject }
  /** An Express run that its parent does not wait for, so `start-run` runs it. `id` is its run id. */
  | {
      readonly kind: 'child';
      readonly id: string;
      readonly of: 'process' | 'taskflow' | 'task';
      readonly name: string;
      readonly input: JsonObject;
      readonly user: string | null;
      readonly parent: { readonly runId: string; readonly step: string };
    };

export interface Events {
  /** Resolves once the event is durable. It reaches `start-run` at least once, as the `detail` of its event. */
  send(event: BusEvent): Promise<void>;
}
