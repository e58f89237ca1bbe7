import type { ReactNode } from 'react';
import { type ComponentType, createContext, type RefObject, use, useEffect, useRef } from 'react';
import { isObject, type Json } from '#model/json.ts';
import { type Edit, startsWith, valueAt } from '../../edit/edit.ts';
import type { YamlPath } from '../../graph/graph.ts';
import type { DraftProblem } from '../../server/check.ts';
import type { FormSchema } from './schema.ts';
import type { Suggestions, SuggestRequest } from './suggest.ts';

/** What the controls of a form share. */
export interface Form {
  readonly problems: readonly DraftProblem[];
  /** Edits that follow each other in one `burst` are undone as one. */
  edit(edit: Edit, burst?: string): void;
  suggest(asked: SuggestRequest): Suggestions;
  /** Draws any value. Lists and maps get it from here, since it draws them in turn. */
  readonly Control: ComponentType<ControlProps>;
}

export interface ControlProps {
  readonly slot: ValueSlot;
  readonly shape: FormSchema;
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm(): Form {
  const form = use(FormContext);
  if (!form) throw new Error('Controls must be rendered inside a form.');
  return form;
}

/** A place for a value, which may not be in the file yet. */
export interface ValueSlot {
  readonly path: YamlPath;
  readonly value: Json | undefined;
  /** What a screen reader calls its control. */
  readonly label: string;
  write(value: Json): void;
  /** Absent if there must be a value. */
  readonly clear?: () => void;
}

export function slotAt(form: Form, root: Json | undefined, path: YamlPath, label: string): ValueSlot {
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

export function childSlot(
  form: Form,
  parent: ValueSlot,
  key: string | number,
  { label, before, optional }: Placing,
): ValueSlot {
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

export function useProblemsAt(path: YamlPath): DraftProblem[] {
  return useForm().problems.filter((each) => each.path?.length === path.length && startsWith(each.path, path));
}

export function useHasProblemInside(path: YamlPath): boolean {
  return useForm().problems.some((each) => each.path && each.path.length > path.length && startsWith(each.path, path));
}

export function ProblemsAt({ path }: { readonly path: YamlPath }): ReactNode {
  return useProblemsAt(path).map(({ code, column, severity, message }) => (
    <p key={`${code} ${column}`} className="problem-text" data-tone={severity} role="status">
      {message}
    </p>
  ));
}

/** Returns a ref, and a function that focuses the first control of a part of it after the next render. */
export function useFocusNext(): [RefObject<HTMLDivElement | null>, (selector: string) => void] {
  const root = useRef<HTMLDivElement>(null);
  const wanted = useRef<string>(undefined);
  useEffect(() => {
    const part = wanted.current ? root.current?.querySelector(wanted.current) : undefined;
    wanted.current = undefined;
    (part?.querySelector<HTMLElement>('textarea, select:not(.variant)') ?? part?.querySelector('button'))?.focus();
  });
  return [
    root,
    (selector) => {
      wanted.current = selector;
    },
  ];
}
