import { expressionIn } from '#compiler/asl/lint/syntax.ts';
import type { Results } from '#model/asl.ts';
import { fitsIn, type Json, type JsonObject, MAX_DATA_DEPTH, nestsTooDeep } from '#model/json.ts';
import { STATE_BYTES } from '#model/limits.ts';
import { ACCOUNT, executionArn, machineArn } from '../arns.ts';
import type { LookUp } from '../jsonata/evaluator.ts';
import { EXECUTION_INPUT } from '../jsonata/paths.ts';
import { EvaluationError } from '../jsonata/templates.ts';
import { StateFailure, TOO_LARGE } from './failure.ts';
import type { Interpretation, Thread } from './thread.ts';
import type { Exit, StateVisit } from './visit.ts';

/** The parts of `$states` that only some fields can read. */
export interface Extras {
  readonly result?: Json;
  readonly errorOutput?: Json;
  readonly context?: JsonObject;
}

interface Types {
  boolean: boolean;
  number: number;
  string: string;
}

/** A visit to a state while it runs: evaluates its fields, and formats its failures as AWS does. */
export class StateRun {
  readonly thread: Thread;
  readonly execution: Interpretation;
  readonly visit: StateVisit;

  constructor(thread: Thread, visit: StateVisit) {
    this.thread = thread;
    this.execution = thread.execution;
    this.visit = visit;
  }

  save(): void {
    this.execution.history.save(this.visit);
  }

  async sleepUntil(time: number): Promise<void> {
    const { clock } = this.execution.runtime;
    if (time > clock.now()) await this.thread.cancellation.until(clock, time);
  }

  /** The value of a field, or undefined where the state does not have it. */
  async value<Holder extends object>(
    holder: Holder,
    field: keyof Holder & string,
    extras: Extras = {},
  ): Promise<Json | undefined> {
    if (holder[field] === undefined) return undefined;
    const lookUp: LookUp = (name, needsContext) => {
      if (name === EXECUTION_INPUT) return this.execution.input;
      if (name !== 'states') return this.thread.variables.get(name);
      const states = { input: this.visit.input, ...extras };
      return needsContext ? Object.assign(states, { context: Object.assign(this.#context(), extras.context) }) : states;
    };
    try {
      return await this.execution.runtime.templates.fill(holder, field, lookUp);
    } catch (error) {
      throw error instanceof EvaluationError ? this.evaluationFailure(error.message) : error;
    }
  }

  async typed<Holder extends object, Type extends keyof Types>(
    holder: Holder,
    field: keyof Holder & string,
    type: Type,
  ): Promise<Types[Type] | undefined> {
    const value = await this.value(holder, field);
    if (value === undefined || typeof value === type) return value as Types[Type] | undefined;
    throw this.wrongType(holder, field, type, value);
  }

  async whole<Holder extends object>(
    holder: Holder,
    field: keyof Holder & string,
    least: number,
  ): Promise<number | undefined> {
    const value = await this.typed(holder, field, 'number');
    if (value === undefined || (Number.isInteger(value) && value >= least)) return value;
    throw this.evaluationFailure(`The field '${field}' must be an integer of at least ${least}, but was: ${value}`);
  }

  /** Evaluates `Assign` and `Output` against the old variables, and only then sets the new ones. */
  async leave(results: Results, next: string | undefined, fallback: Json, extras?: Extras): Promise<Exit> {
    const assigned = results.Assign && ((await this.value(results, 'Assign', extras)) as JsonObject);
    const output = results.Output === undefined ? fallback : ((await this.value(results, 'Output', extras)) as Json);
    if (output !== this.visit.input) this.checkSize(output, 'returned a result');
    try {
      if (assigned) this.thread.variables.assign(assigned);
    } catch (error) {
      throw error instanceof StateFailure ? this.failure(TOO_LARGE, error.failure.cause ?? '') : error;
    }
    return { output, assigned, next };
  }

  checkSize(value: Json, did: string): void {
    if (nestsTooDeep(value)) throw this.failure(TOO_LARGE, `It ${did} nested more than ${MAX_DATA_DEPTH} deep.`);
    if (!fitsIn(value, STATE_BYTES)) throw this.tooLarge(did);
  }

  tooLarge(did: string): StateFailure {
    const what = `The state/task '${this.visit.name}' ${did}`;
    return this.failure(TOO_LARGE, `${what} with a size exceeding the maximum number of bytes service limit.`);
  }

  wrongType<Holder>(holder: Holder, field: keyof Holder & string, expected: string, value: Json): StateFailure {
    const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    const what = `Expected '${expected}', but was '${actual}' for value: ${JSON.stringify(value)}`;
    const source = expressionIn(holder[field]) ?? '';
    return this.evaluationFailure(
      new EvaluationError(source, field, `returned an unexpected result type. ${what}`).message,
    );
  }

  evaluationFailure(message: string): StateFailure {
    this.execution.history.count(1);
    return this.failure('States.QueryEvaluationError', message);
  }

  failure(error: string, message: string): StateFailure {
    const where = `the state '${this.visit.name}' (entered at the event id #${this.visit.eventId})`;
    return new StateFailure(error, `An error occurred while executing ${where}. ${message}`);
  }

  #context(): JsonObject {
    const { id, mode, input, startedAt, redrivenAt, history } = this.execution;
    return {
      Execution: {
        Id: executionArn(id, mode),
        Input: input,
        Name: id.name,
        RoleArn: `arn:aws:iam::${ACCOUNT}:role/local`,
        StartTime: new Date(startedAt).toISOString(),
        RedriveCount: history.redrives,
        ...(redrivenAt !== undefined && { RedriveTime: new Date(redrivenAt).toISOString() }),
      },
      State: {
        Name: this.visit.name,
        EnteredTime: new Date(this.visit.startedAt).toISOString(),
        RetryCount: this.visit.retries?.reduce((sum, used) => sum + used, 0) ?? 0,
      },
      StateMachine: { Id: machineArn(id.machine), Name: id.machine },
    };
  }
}
