import type { Input, Kinds, Node } from '../../dataflow/flow/dataflow.ts';
import type { Note } from '../../dataflow/flow/notes.ts';
import type { Binding } from './binding.ts';
import type { Entry } from './entry.ts';
import { type Flowing, fieldOf, type Incoming } from './field-rules.ts';

export interface Group extends Input {
  readonly name: string;
  readonly ports: readonly Incoming[];
}

export interface Transformation {
  readonly entry: Entry;
  /** Inside a mapplet, `Mapplet.Name`. */
  readonly name: string;
  readonly groups: readonly Group[];
  /** The first of `groups`. */
  readonly input: Group;
  /** Fields come in that only the task knows. */
  readonly isOpen: boolean;
  readonly loadOrder: number;
  readonly binding: Binding;
  readonly notes: Note[];
}

export interface Reading {
  readonly body: { [Kind in keyof Kinds]: Omit<Node<Kind>, 'name' | 'description' | 'notes'> }[keyof Kinds];
  /** What leaves it. */
  readonly fields: readonly Flowing[];
  /** Nodes that do a part of its work. */
  readonly before?: readonly Node[];
}

export function unsupported({ entry, input, notes }: Transformation, why: Note): Reading {
  notes.unshift(why);
  const groups = [entry, ...entry.list('outputGroups')];
  const own = [
    ...groups.flatMap((each) => [...each.list('fields'), ...each.list('outputFields')]),
    ...entry.at('outputFields').list('fieldList'),
  ].map(fieldOf);
  return { body: { kind: 'unsupported', inputs: [input], outputs: own }, fields: [...input.ports, ...own] };
}

type Own = { [Kind in keyof Kinds]: Kinds[Kind] & { readonly kind: Kind } }[keyof Kinds];

/** The fields that come in go on, and after them those that it adds. */
export function passing({ input }: Transformation, own: Own, added: readonly Flowing[] = []): Reading {
  return { body: { ...own, inputs: [input] }, fields: [...input.ports, ...added] };
}
