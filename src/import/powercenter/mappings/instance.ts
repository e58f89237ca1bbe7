import type { Element } from 'slimdom';
import type { InputPort } from '../../dataflow/dataflow.ts';
import { type AttributeLookup, children, portOf, text } from './elements.ts';
import type { WorkflowSession } from './session.ts';

export type From = NonNullable<InputPort['from']>;

/** A source, target or transformation where a mapping uses it. */
export interface Instance {
  /** Inside a mapplet, `Mapplet.Name`. */
  readonly name: string;
  readonly element: Element;
  readonly definition: Element;
  readonly type: string;
  /** The session's, then the instance's, then the definition's. */
  readonly setting: AttributeLookup;
  readonly session: WorkflowSession;
  /** Where each input port's value comes from. */
  readonly inputs: ReadonlyMap<string, From>;
  /** The ports that something takes. */
  readonly outputs: ReadonlySet<string>;
  /** The others of its mapping, by `name`. */
  readonly others: ReadonlyMap<string, Instance>;
}

/** The ports whose type, such as `INPUT/OUTPUT`, has `role`. */
export function fieldsOf({ definition }: Instance, role: string): Element[] {
  return children(definition, 'TRANSFORMFIELD').filter((field) => hasRole(field, role));
}

export function hasRole(field: Element, role: string): boolean {
  return text(field, 'PORTTYPE').split('/').includes(role);
}

export function inputPort({ inputs }: Instance, field: Element): InputPort {
  const port = portOf(field);
  const ifNull = text(field, 'DEFAULTVALUE').trim();
  return { ...port, from: inputs.get(port.name), ifNull: /^(null)?$/i.test(ifNull) ? undefined : ifNull };
}

export function inputPorts(instance: Instance): InputPort[] {
  return fieldsOf(instance, 'INPUT').map((field) => inputPort(instance, field));
}

/** The project's name for the database that is `written`, or else that of the mapping's sources or targets. */
export function databaseOf(
  { session, others, definition }: Instance,
  written: string,
  side: 'Source' | 'Target',
): string {
  const unbound = (wanted: typeof side): string => {
    const tables = [definition, ...[...others.values()].map((other) => other.definition)];
    const table = tables.find(
      (each) => each.localName === wanted.toUpperCase() && !/flat|vsam/i.test(text(each, 'DATABASETYPE')),
    );
    return text(table, 'DBDNAME') || `${text(table, 'DATABASETYPE') || 'Database'}_${wanted}`;
  };
  return session.database(written, unbound, side);
}
