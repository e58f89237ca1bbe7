import { byteSize, type Json, type JsonObject } from '#model/json.ts';
import { STATE_BYTES } from '#model/limits.ts';
import { StateFailure, TOO_LARGE } from './failure.ts';

const EXECUTION_BYTES = 10 * 1024 * 1024;

/** The variables of one flow. It can read those of enclosing flows, which cannot change while it runs. */
export class ScopedVariables {
  readonly #outer: ScopedVariables | undefined;
  readonly #own = new Map<string, { readonly value: Json; readonly bytes: number }>();
  /** The size of all the variables in the execution. */
  readonly #total: { bytes: number };

  constructor(outer?: ScopedVariables) {
    this.#outer = outer;
    this.#total = outer ? outer.#total : { bytes: 0 };
  }

  get(name: string): Json | undefined {
    const own = this.#own.get(name);
    return own ? own.value : this.#outer?.get(name);
  }

  /** Assigns all of them, or none. */
  assign(values: JsonObject): void {
    const sized = Object.entries(values).map(([name, value]) => ({ name, value, bytes: byteSize(value) }));
    const assigned = sized.reduce((sum, { bytes }) => sum + bytes, 0);
    const replaced = sized.reduce((sum, { name }) => sum + (this.#own.get(name)?.bytes ?? 0), 0);
    if (assigned > STATE_BYTES) {
      throw new StateFailure(TOO_LARGE, 'The variables that it assigns exceed the maximum size of 256 KiB.');
    }
    if (this.#total.bytes + assigned - replaced > EXECUTION_BYTES) {
      throw new StateFailure(TOO_LARGE, "The execution's variables exceed the maximum size of 10 MiB.");
    }
    this.#total.bytes += assigned - replaced;
    for (const variable of sized) this.#own.set(variable.name, variable);
  }

  /** The flow has ended. */
  drop(): void {
    for (const { bytes } of this.#own.values()) this.#total.bytes -= bytes;
  }
}
