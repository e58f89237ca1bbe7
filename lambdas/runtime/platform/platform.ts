import type { Build, Manifest } from '../model/manifest.ts';
import type { ServiceSpec } from '../model/service.ts';
import type { Waiting } from '../runs/queue.ts';
import type { Run } from '../runs/run.ts';
import type { Service } from '../service/open.ts';
import type { Events } from './events.ts';
import type { Log } from './log.ts';
import type { Machines } from './machines.ts';
import type { Mail } from './mail.ts';
import type { Secrets } from './secrets.ts';
import type { Storage } from './storage.ts';
import type { Table } from './table.ts';

/** All that a handler can reach. Each takes the part it needs, and never learns whether it is on AWS or a laptop. */
export interface Platform {
  readonly manifest: Manifest;
  readonly plans: Build['plans'];
  readonly storage: Storage;
  readonly table: Table;
  readonly machines: Machines;
  readonly events: Events;
  readonly mail: Mail;
  readonly secrets: Secrets;
  readonly endpoints: Endpoints;
  readonly log: Log;
  /** Where the API is reached, with its stage and no slash at the end. Absent while nothing is served. */
  readonly url?: string;
  /** The time that formulas see. Default: the machine's. */
  readonly now?: () => number;
  /** Told of each end of a run, for the operator's eyes. */
  readonly onRunEnded?: (run: Run) => void;
  /** Refuses a new run if there is no space to record it in. AWS always has space. */
  readonly requireRoom?: () => void;
  /** Tells at once that the process behind an attempt has died. Without it, the attempt's lease has to run out. */
  readonly workers?: { own(): string; lives(id: string): boolean };
  /** Told of each run that has to wait for its turn. Absent where something looks after every queue, as on AWS. */
  readonly waiting?: Waiting | undefined;
  /** Registers what to close when the host ends, such as a pool of connections. A Lambda never calls it. */
  readonly onClose: (close: () => Promise<void> | void) => void;
}

export interface Endpoints {
  /**
   * The connection as it is to be dialled. On AWS that is `spec` itself. Locally, a stand-in or an embedded database
   * is started on first use, and its address takes the place of the written one.
   */
  resolve<Spec extends Manifest['connections'][string]>(spec: Spec): Promise<Spec>;
  /** Lets a user's test answer in a service's place. */
  service?(spec: ServiceSpec, real: Service): Service;
}
