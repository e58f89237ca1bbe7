import { type ComponentType, createContext, use } from 'react';
import { isObject, type Json } from '#model/json.ts';
import { type Edit, valueAt } from '../../edit/edit.ts';
import type { Path } from '../../graph/graph.ts';
import type { DraftProblem } from '../../server/check.ts';
import type { Shape } from './schema.ts';
import type { Asked, Suggestions } from './suggest.ts';

/** What the controls of a form share. */
export interface Form {
  readonly problems: readonly DraftProblem[];
  /** Edits that follow each other in one `burst` are undone as one. */
  edit(edit: Edit, burst?: string): void;
  suggest(asked: Asked): Suggestions;
  /** Draws any value. Lists and maps get it from here, since it draws them in turn. */
  readonly Control: ComponentType<ControlProps>;
}

export interface ControlProps {
  readonly slot: Slot;
  readonly shape: Shape;
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm(): Form {
  const form = use(FormContext);
  if (!form) throw new Error('Controls are drawn inside a form.');
  return form;
}

/** A place for a value, which may not be in the file yet. */
export interface Slot {
  readonly path: Path;
  readonly value: Json | undefined;
  /** What a screen reader calls its control. */
  readonly label: string;
  write(value: Json): void;
  /** Absent if there must be a value. */
  readonly clear?: () => void;
}

export function slotAt(form: Form, root: Json | undefined, path: Path, label: string): Slot {
  return {
    path,
    label,
    value: valueAt(root, path),
    write: (value) => form.edit({ op: 'set', path, value }, path.join('\n')),
  };
}

interface Placing {
  readonly label: string;
  /** The keys that it goes before, when it is first written. */
  readonly before?: readonly string[];
  readonly optional?: boolean;
}

export function childSlot(form: Form, parent: Slot, key: string | number, { label, before, optional }: Placing): Slot {
  const path = [...parent.path, key];
  const burst = path.join('\n');
  const value = valueAt(parent.value, [key]);
  const write = (next: Json): void => {
    if (typeof key === 'string' && !isObject(parent.value)) parent.write({ [key]: next });
    else form.edit({ op: 'set', path, value: next, before }, burst);
  };
  const clear = (): void => {
    if (value !== undefined) form.edit({ op: 'remove', path }, burst);
  };
  return { path, value, label, write, clear: optional ? clear : undefined };
}
