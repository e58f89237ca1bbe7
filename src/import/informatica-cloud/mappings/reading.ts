import type { FlowNode, Input, Kinds } from '../../dataflow/dataflow.ts';
import type { FlowNote } from '../../dataflow/notes.ts';
import type { TaskBinding } from './binding.ts';
import type { CloudObject } from './entry.ts';
import { type Flowing, fieldOf, type Incoming } from './field-rules.ts';

export interface Group extends Input {
  readonly name: string;
  readonly ports: readonly Incoming[];
}

export interface Transformation {
  readonly entry: CloudObject;
  /** Inside a mapplet, `Mapplet.Name`. */
  readonly name: string;
  readonly groups: readonly Group[];
  /** The first of `groups`. */
  readonly input: Group;
  /** Fields come in that only the task knows. */
  readonly isOpen: boolean;
  readonly loadOrder: number;
  readonly binding: TaskBinding;
  readonly notes: FlowNote[];
}

export interface Reading {
  readonly body: { [Kind in keyof Kinds]: Omit<FlowNode<Kind>, 'name' | 'description' | 'notes'> }[keyof Kinds];
  /** Its output fields. */
  readonly fields: readonly Flowing[];
  /** Nodes that do a part of its work. */
  readonly before?: readonly FlowNode[];
}

export function unsupported({ entry, input, notes }: Transformation, why: FlowNote): Reading {
  notes.unshift(why);
  const groups = [entry, ...entry.list('outputGroups')];
  const own = [
    ...groups.flatMap((each) => [...each.list('fields'), ...each.list('outputFields')]),
    ...entry.at('outputFields').list('fieldList'),
  ].map(fieldOf);
  return { body: { kind: 'unsupported', inputs: [input], outputs: own }, fields: [...input.ports, ...own] };
}

type Own = { [Kind in keyof Kinds]: Kinds[Kind] & { readonly kind: Kind } }[keyof Kinds];

/** The input fields pass through, followed by the added fields. */
export function withInputPorts({ input }: Transformation, own: Own, added: readonly Flowing[] = []): Reading {
  return { body: { ...own, inputs: [input] }, fields: [...input.ports, ...added] };
}
