import type { Fault } from './fault.ts';
import type { Field } from './fields.ts';
import type { Json, JsonObject } from './json.ts';

// What is stored as JSON is a type and not an interface, since TypeScript takes only a type for `Json`.

/** `$run` in formulas. */
export type RunInfo = {
  readonly id: string;
  /** The process or task that it is a run of. */
  readonly name: string;
  readonly user: string | null;
  /** Its status URL. */
  readonly url: string | null;
  /** Where its `receive` steps take messages: each at this URL, a slash and its name. */
  readonly messagesUrl: string | null;
  /** The HTTP method that started it. */
  readonly method: string | null;
};

/** The input of every machine. A machine's output is its process's output fields, or a task's result. */
export type MachineInput = {
  readonly run: RunInfo;
  /** Every declared input under its declared name and type, with defaults filled in and null for the unset. */
  readonly input: JsonObject;
  /** The kept state as it was at the start, every field present. Version 0: never saved. */
  readonly state?: { readonly version: number; readonly values: JsonObject };
  /** For an `onFailure` machine, whose `run` and `input` are the failed run's. */
  readonly fault?: Fault;
  /** Absent for an Express run that nobody starts twice. */
  readonly journal?: JournalScope;
};

/** Where a run records its effects. A subprocess that is started again gets the journal of the one before it. */
export type JournalScope = {
  /** That of a subprocess is its parent's, a slash and the place of the parent's step. */
  readonly id: string;
  /** Differs each time that the run is started from its first step. */
  readonly execution: string;
  /** The `lap` and the `pass` of its parent's step. */
  readonly lap?: string;
  readonly pass?: string;
  /** The steps that led to a subprocess, as a user is told them, each with a slash after it. */
  readonly via?: string;
  /** A `catch` of the process writes, and so may undo what the steps before it did. */
  readonly compensates?: boolean;
};

export type InheritedScope = Pick<JournalScope, 'id' | 'lap' | 'pass' | 'via'>;

/** Which visit a step that is not safe to repeat is at. It is made of the run's own variables, which a redrive keeps. */
export type Effect = {
  readonly journal?: JournalScope | null;
  /** Its iteration of each loop around it, from 0. */
  readonly at?: readonly number[];
  /** Counts what asks for the step to be done again: jumps back, and a group's attempts that ended in a `throw`. */
  readonly lap?: readonly number[];
  /** Counts the attempts of the groups around it. Present, if empty, for a step with a `retry` of its own. */
  readonly pass?: readonly number[];
  /** It writes to the stage, which a run that is started again finds empty. */
  readonly staged?: boolean;
};

/** What every Task state tells its function. */
export interface StepPayload {
  readonly runId: string;
  /** The state's name. */
  readonly step: string;
  /** When Step Functions gives up on this attempt. It cannot end a Lambda, so the handler must stop by itself. */
  readonly timeoutSeconds?: number;
  /** Where the result holds secrets, which the handler must seal. */
  readonly seal?: Field;
  /** Absent for a step that is safe to repeat, and in the machines of 0.2.0. */
  readonly effect?: Effect;
}

/** To `call-rest`, `files` and `database`. An argument that is unset is null. */
export interface CallPayload extends StepPayload {
  readonly connection: string;
  readonly action: string;
  readonly with: JsonObject;
  /** Statuses that are no fault, such as `404` and `5xx`. */
  readonly accept?: readonly string[];
}

/** To `send-email`. Each address field is a list, or text with commas or semicolons between the addresses. */
export interface EmailPayload extends StepPayload {
  readonly to: Json;
  readonly cc?: Json;
  readonly bcc?: Json;
  readonly subject: string | null;
  readonly text?: string | null;
  readonly html?: string | null;
  readonly attach?: readonly { readonly connection: string; readonly path: string | null }[];
}

/** To `spool`, which writes a source's rows to the stage as JSON lines `{ "item": <row, or list of rows> }`. */
export interface SpoolPayload extends StepPayload {
  /** `connection`, and `path` with how to read it, or `table`, or `sql` with `params`. */
  readonly source: JsonObject;
  readonly batch?: number;
  /** Where a row holds secrets. */
  readonly sealRows?: Field;
}

export type SpoolResult = {
  readonly bucket: string;
  readonly key: string;
  /** Where the Distributed Map may write its results. */
  readonly resultPrefix: string;
  readonly items: number;
};

/** To `run-task`. */
export interface TaskPayload extends StepPayload {
  /** A name, or `name [TYPE]`. */
  readonly task: string | null;
  /** The tasks that a computed name may be. */
  readonly allow?: readonly string[];
  readonly with: JsonObject;
}

export interface TaskResult {
  readonly TaskStatus: 'Success' | 'Warning' | 'Running';
  readonly RunId: string;
  readonly SourceRows: number;
  readonly TargetRows: number;
  readonly ErrorRows: number;
  /** The mapping variables at the task's end. Absent if it has none. */
  readonly Variables?: JsonObject;
}

/**
 * A run started by a step. With a `token`, the end of that run answers the token. Without one, `wait` is true only for
 * an Express process, whose output is the function's result.
 */
interface ChildRun extends StepPayload {
  readonly with: JsonObject;
  readonly wait: boolean;
  /** The user of the run that starts it. */
  readonly user: string | null;
  readonly token?: string;
  /** How often the step's `retry` has been used. */
  readonly retries?: number;
  /** From the machines of 0.2.0, in place of `effect` and `retries`: the visit, a slash and the retries. */
  readonly visit?: string;
}

/** To `run-control`: the steps that act on runs. */
export type ControlPayload =
  | (ChildRun & { readonly action: 'process'; readonly process: string })
  | (ChildRun & TaskPayload & { readonly action: 'task' })
  | (StepPayload & { readonly action: 'reply'; readonly status: number; readonly output: JsonObject })
  | (StepPayload & {
      readonly action: 'receive';
      readonly message: string;
      readonly token: string;
      readonly visit: string;
    })
  | (StepPayload & {
      readonly action: 'publish';
      readonly topic: string;
      readonly with: JsonObject;
      /** From the machines of 0.2.0, in place of `effect`. */
      readonly visit?: string;
    })
  | (StepPayload & {
      readonly action: 'saveState';
      readonly process: string;
      readonly version: number;
      readonly values: JsonObject;
    })
  /** Raises the fault, if there is one. Unlike a Fail state, this lets a resumed run go on. */
  | (StepPayload & { readonly action: 'raise'; readonly fault: Fault | null })
  /** Raises the fault of the iteration that failed this execution's latest Distributed Map. */
  /** `execution` is null once the run has been resumed here. */
  | (StepPayload & { readonly action: 'raiseRoundFault'; readonly execution: string | null });

/** What a step's function is sent so that Lambda does not take it for idle. It does nothing. */
export const WAKE_UP = { wakeUp: true } as const;
