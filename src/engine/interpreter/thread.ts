import type { Flow, Mode } from '#model/asl.ts';
import type { Json } from '#model/json.ts';
import type { ExecutionId } from '#platform/machines.ts';
import type { Clock } from '../clock.ts';
import type { Templates } from '../jsonata/templates.ts';
import type { EngineOptions, Services } from '../options.ts';
import type { Pacer } from '../pacer.ts';
import type { Cancellation } from './cancellation.ts';
import type { Journal } from './journal.ts';
import type { ExecutionStorage } from './storage.ts';
import type { Suspects } from './suspects.ts';
import type { Variables } from './variables.ts';

/** What all the executions of an engine share. */
export interface Runtime {
  readonly services: Services;
  readonly clock: Clock;
  readonly pacer: Pacer;
  readonly templates: Templates;
  readonly suspects: Suspects;
  readonly onVisit?: EngineOptions['onVisit'];
}

/** An execution, or a round of a Distributed Map, as it is being interpreted. */
export interface Interpretation {
  readonly runtime: Runtime;
  readonly id: ExecutionId;
  readonly mode: Mode;
  readonly flow: Flow & { readonly TimeoutSeconds?: number };
  readonly input: Json;
  readonly startedAt: number;
  readonly redrivenAt?: number | undefined;
  readonly journal: Journal;
  /** Undefined in an Express execution, which linting has kept from needing it. */
  readonly storage?: ExecutionStorage;
}

/** One run through a flow: the execution's own, a branch, or an iteration. */
export interface Thread {
  readonly execution: Interpretation;
  readonly key: string;
  readonly variables: Variables;
  readonly cancellation: Cancellation;
}
