import { ArrowRightLeft, Move, Plus } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useMemo } from 'react';
import { startsWith } from '../../edit/edit.ts';
import type { StepGraph, StepGraphNode, YamlPath } from '../../graph/graph.ts';
import type { DraftProblem } from '../../server/check.ts';
import { Diagram } from '../diagram/diagram.tsx';
import type { Mark, Marks } from '../diagram/trace.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Notice } from '../ui/feedback.tsx';
import type { StepActions } from './step-actions.ts';

interface CanvasProps {
  readonly graph: StepGraph;
  readonly problems: readonly DraftProblem[];
  readonly selected: string | undefined;
  /** Absent while the YAML cannot be read. */
  readonly actions: StepActions | undefined;
  onSelect(id: string | undefined): void;
}

/** The diagram, with problem markers and keyboard shortcuts for editing. */
export function Canvas({ graph, problems, selected, actions, onSelect }: CanvasProps): ReactNode {
  const marks = useMemo(() => marksOf(graph, problems), [graph, problems]);
  const append = (
    <Button icon={Plus} onClick={() => actions?.place(['steps', graph.nodes.length])}>
      Add a step
    </Button>
  );
  if (graph.nodes.length === 0) {
    return (
      <Empty icon={ArrowRightLeft} title="No steps yet" actions={append}>
        A mapping begins with a read, and ends with a write.
      </Empty>
    );
  }

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, altKey, target, currentTarget } = event;
    const focused = (target as HTMLElement).dataset.step;
    const steps = [...currentTarget.querySelectorAll<HTMLElement>('[data-step]')];
    const neighbour = steps[steps.indexOf(target as HTMLElement) + (key === 'ArrowUp' ? -1 : 1)];
    const own = focused === selected ? actions : undefined;
    const walk = (): void => {
      neighbour?.focus({ preventScroll: true });
      neighbour?.click();
    };
    const action = {
      ArrowUp: altKey ? own?.up : walk,
      ArrowDown: altKey ? own?.down : walk,
      Delete: own?.remove,
      Backspace: own?.remove,
      '+': own?.addAfter,
      Escape: actions?.cancel,
    }[key];
    if (!action || (focused === undefined && key !== 'Escape')) return;
    event.preventDefault();
    action();
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the steps, which are buttons.
    <div className="canvas" data-moving={actions?.isMoving} onKeyDown={onKeyDown}>
      <Diagram graph={graph} marks={marks} selected={selected} onSelect={onSelect} onInsert={actions?.place} />
      <div className="canvas-corner">
        {actions?.isMoving ? (
          <Notice icon={Move} actions={<Button onClick={actions.cancel}>Cancel</Button>}>
            Choose the + where the step should go.
          </Notice>
        ) : (
          actions && graph.nodes[0]?.path && append
        )}
      </div>
    </div>
  );
}

/** The innermost step that holds what is at `path`. */
export function stepAround(graph: StepGraph | undefined, path: YamlPath): StepGraphNode | undefined {
  return graph?.nodes.findLast((node) => node.path && startsWith(path, node.path));
}

function marksOf(graph: StepGraph, problems: readonly DraftProblem[]): Marks {
  const marks = new Map<string, Mark>();
  for (const { path, severity } of problems) {
    const id = path && (stepAround(graph, path)?.id ?? '$start');
    if (id && marks.get(id)?.tone !== 'error') marks.set(id, { tone: severity });
  }
  return marks;
}
