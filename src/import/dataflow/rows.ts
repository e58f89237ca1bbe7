import type { Typed } from './dataflow.ts';

/** A field of the rows. Several ports may stand for one, since a port that only passes a value on makes no field. */
export interface FlowField extends Typed {
  readonly name: string;
}

/** Fields by their ports' names, in lower case. */
export type Ports = ReadonlyMap<string, FlowField>;

/** The rows that a step gives. */
export interface FlowRows {
  /** What a later step's `from` calls them. */
  readonly step: string;
  /** By transformation: those of its ports that the rows still carry. */
  readonly ports: ReadonlyMap<string, Ports>;
  /** Every field's name, in lower case. */
  readonly taken: ReadonlySet<string>;
  /** There are more fields, which only the task knows. */
  readonly open: boolean;
  /** The formula that gives each row's update strategy, such as DD_INSERT. */
  readonly strategy?: string | undefined;
  /** Which of insert, update and delete it may give, and `reject` if such rows go on. */
  readonly strategies?: readonly string[];
}

export const NO_ROWS: FlowRows = { step: '', ports: new Map(), taken: new Set(), open: false };

/**
 * Allocates names for new fields: the port's name or, if that is taken, the name prefixed with the transformation's.
 */
export class FieldNames {
  readonly taken: Set<string>;

  constructor(
    taken: Iterable<string>,
    private readonly node: string,
  ) {
    this.taken = new Set(taken);
  }

  take(port: string): string {
    const prefixed = `${this.node.replace(/\W/g, '_')}_${port}`;
    // In a `derive`, "variables" is a reserved key.
    let name = this.taken.has(port.toLowerCase()) || port === 'variables' ? prefixed : port;
    for (let count = 2; this.taken.has(name.toLowerCase()); count++) name = `${prefixed}_${count}`;
    this.taken.add(name.toLowerCase());
    return name;
  }
}

/** The same rows, with each field that a port stands for changed. */
export function mapFields(rows: FlowRows, change: (field: FlowField) => FlowField): FlowRows {
  const changed = (ports: Ports): Ports => new Map([...ports].map(([port, field]) => [port, change(field)]));
  return { ...rows, ports: new Map([...rows.ports].map(([node, ports]) => [node, changed(ports)])) };
}

/** A field as a formula names it. */
export function reference(name: string): string {
  const isReserved = /^(and|or|not|null|true|false|sysdate|sessstarttime|dd_\w+)$/i.test(name);
  return /^[\p{L}_][\p{L}\p{N}_$#@]*$/u.test(name) && !isReserved ? name : `"${name.replaceAll('"', '""')}"`;
}
