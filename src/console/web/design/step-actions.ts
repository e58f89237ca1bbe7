import { useState } from 'react';
import type { JsonObject } from '#model/json.ts';
import { type Edit, shifted, startsWith, valueAt } from '../../edit/edit.ts';
import { listAt, type YamlPath } from '../../graph/graph.ts';
import type { StepChoice } from './step-kinds.ts';

/** What can be done to the steps. An action that does not apply to the selected one is absent. */
export interface StepActions {
  /** Where a step is about to be added. */
  readonly adding?: YamlPath;
  /** The user is choosing where to move the selected step. */
  readonly isMoving: boolean;
  /** The id of the step that was added last, whose form gets the focus. */
  readonly added?: string;
  /** A place between steps was chosen. */
  place(slot: YamlPath): void;
  add(kind: StepChoice): void;
  cancel(): void;
  readonly addAfter?: () => void;
  readonly up?: () => void;
  readonly down?: () => void;
  readonly move?: () => void;
  readonly duplicate?: () => void;
  readonly remove?: () => void;
}

export function useStepActions(
  keys: JsonObject,
  selected: YamlPath | undefined,
  edit: (edit: Edit) => void,
  select: (id: string | undefined) => void,
): StepActions {
  const [{ adding, moving, added }, setState] = useState<{ adding?: YamlPath; moving?: string; added?: string }>({});
  const isMoving = moving !== undefined && moving === selected?.join('.');
  const moveTo = (path: YamlPath, to: YamlPath): void => {
    if (startsWith(to.slice(0, -1), path)) return;
    edit({ op: 'move', path, to });
    select(shifted(to, shifted(path, to, 1), -1).join('.'));
    setState({});
  };
  const always: StepActions = {
    adding,
    isMoving,
    added,
    place: (slot) => (isMoving && selected ? moveTo(selected, slot) : setState({ adding: slot })),
    add({ fresh }) {
      if (!adding) return;
      edit({ op: 'insert', path: adding, value: fresh });
      select(adding.join('.'));
      setState({ added: adding.join('.') });
    },
    cancel: () => setState({}),
  };
  if (!selected) return always;

  const index = Number(selected.at(-1));
  const at = (place: number): YamlPath => selected.with(-1, place);
  const siblings = listAt(valueAt(keys, selected.slice(0, -1)));
  return {
    ...always,
    addAfter: () => setState({ adding: at(index + 1) }),
    up: index > 0 ? () => moveTo(selected, at(index - 1)) : undefined,
    down: index < siblings.length - 1 ? () => moveTo(selected, at(index + 2)) : undefined,
    move: () => setState({ moving: selected.join('.') }),
    duplicate() {
      edit({ op: 'insert', path: at(index + 1), value: siblings[index] ?? null });
      select(at(index + 1).join('.'));
    },
    remove() {
      edit({ op: 'remove', path: selected });
      select(undefined);
      setState({});
    },
  };
}
