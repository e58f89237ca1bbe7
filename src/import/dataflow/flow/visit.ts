import { isTemporal, UNKNOWN } from '#model/column-types.ts';
import type { Node, Port, Typed, Written } from './dataflow.ts';
import { type Place, type Translated, translate } from './formulas.ts';
import { gap } from './notes.ts';
import { type Fitted, fit } from './port-types.ts';
import { type Field, FieldNames, type Rows } from './rows.ts';
import type { Script } from './script.ts';

/** One input of a transformation, while its steps are written: the rows so far, and the field of each port. */
export class Visit {
  readonly ports = new Map<string, Field>();
  names: FieldNames;

  constructor(
    readonly node: Node,
    public rows: Rows,
    readonly script: Script,
    private readonly used?: ReadonlySet<string>,
    private readonly passedOn?: ReadonlySet<string>,
  ) {
    this.names = new FieldNames(rows.taken, node.name);
  }

  isUsed(port: string): boolean {
    return this.used?.has(port.toLowerCase()) ?? false;
  }

  isPassedOn(port: string): boolean {
    return this.passedOn?.has(port.toLowerCase()) ?? false;
  }

  field(port: string): Field {
    const field = this.ports.get(port.toLowerCase());
    if (!field && !this.rows.open) this.script.note(gap('invalid-mapping', `${this.node.name} has no field ${port}.`));
    return field ?? { name: port, type: UNKNOWN };
  }

  /** Gives a port a new field. */
  define({ name: port, type, length }: Port): Field {
    const field = { name: this.names.take(port), type, length };
    this.ports.set(port.toLowerCase(), field);
    return field;
  }

  translate(formula: string, what: string, options?: Partial<Place>): Translated {
    const label = what ? `${this.node.name}.${what}` : this.node.name;
    return translate(formula, { label, ports: this.ports, open: this.rows.open, ...options }, this.script);
  }

  /** A formula's value as `port` takes it. */
  compute(formula: string, port: Port, options?: Partial<Place>): Fitted {
    const value = this.translate(formula, port.name, options);
    return this.fit(value.formula, value, port);
  }

  fit(formula: string, have: Typed, port: Typed): Fitted {
    const types = [have.type, port.type];
    this.script.spellsDates ||= types.some(isTemporal) && types.some(({ kind }) => kind === 'text');
    return fit(formula, have, port);
  }

  /** Adds the transformation's own step or, with a `suffix`, one that serves it. */
  step(keys: Written, suffix?: string): void {
    const { name, description } = this.node;
    const step = this.script.add(
      suffix ? `${name}_${suffix}` : name,
      keys,
      this.rows,
      suffix ? undefined : description,
    );
    this.rows = { ...this.rows, step };
  }

  /** Adds a `derive`, if there is anything to derive. */
  derive(fields: Written, suffix?: string): void {
    if (Object.keys(fields).length > 0) this.step({ derive: fields }, suffix);
  }

  /** From here on the rows have no fields but these. */
  restart(kept: readonly Field[] = []): void {
    this.rows = { step: this.rows.step, ports: new Map(), taken: new Set(), open: false };
    this.names = new FieldNames(
      kept.map(({ name }) => name.toLowerCase()),
      this.node.name,
    );
  }

  get result(): Rows {
    return {
      ...this.rows,
      taken: this.names.taken,
      ports: new Map([...this.rows.ports, [this.node.name, this.ports]]),
    };
  }
}

/** One for each of a transformation's inputs, or one alone if it has none. */
export type Visits = readonly [Visit, ...Visit[]];

/** One field of a `derive`. */
export function derived({ formula, cast }: Fitted): unknown {
  return cast ? { formula, type: cast } : formula;
}
