import { ArrowDown, ArrowUp, ChevronLeft, Copy, ListPlus, Move, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import type { JsonSchema } from '#compiler/reference/json-schema.ts';
import type { JsonObject } from '#model/json.ts';
import type { StepGraphNode } from '../../graph/graph.ts';
import { ProblemsAt, slotAt, useForm } from '../forms/form.tsx';
import { Properties } from '../forms/properties.tsx';
import { formSchemaNamed } from '../forms/schema.ts';
import { IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/feedback.tsx';
import { KindIcon } from '../ui/icons.tsx';
import type { StepActions } from './step-actions.ts';
import type { StepChoice } from './step-kinds.ts';

/** The form for a definition's keys, except its steps. */
export function DefinitionForm({
  keys,
  schema,
}: {
  readonly keys: JsonObject;
  readonly schema: JsonSchema;
}): ReactNode {
  const form = useForm();
  const shape = formSchemaNamed(`${keys.kind}.${keys.type}`, schema) ?? formSchemaNamed(`${keys.kind}`, schema);
  return (
    <div className="scroll">
      <div className="form">
        {shape ? (
          <Properties slot={slotAt(form, keys, [], '')} shape={shape} />
        ) : (
          <Notice tone="warning">
            Its form depends on its <code>kind</code> and <code>type</code>. Fix them in the YAML tab.
          </Notice>
        )}
      </div>
    </div>
  );
}

interface StepFormProps {
  readonly keys: JsonObject;
  readonly node: StepGraphNode;
  /** Absent for a step of no known kind. */
  readonly kind: StepChoice | undefined;
  readonly actions: StepActions;
  onBack(): void;
}

export function StepForm({ keys, node, kind, actions, onBack }: StepFormProps): ReactNode {
  const slot = slotAt(useForm(), keys, node.path ?? [], node.title);
  const body = useRef<HTMLDivElement>(null);
  const isNew = actions.added === node.id;
  useEffect(() => {
    if (isNew) body.current?.querySelector<HTMLElement>('.property:not([data-key=name]) textarea')?.focus();
  }, [isNew]);
  return (
    <>
      <div className="step-head">
        <IconButton icon={ChevronLeft} label={`Back to the ${keys.kind}`} onClick={onBack} />
        <KindIcon kind={node.kind} />
        <h2 className="grow clip">{kind?.title ?? 'Unknown step'}</h2>
        <IconButton icon={ListPlus} label="Add a step after this one" onClick={actions.addAfter} />
        <IconButton icon={ArrowUp} label="Move the step up" disabled={!actions.up} onClick={actions.up} />
        <IconButton icon={ArrowDown} label="Move the step down" disabled={!actions.down} onClick={actions.down} />
        <IconButton icon={Move} label="Move the step elsewhere" onClick={actions.move} />
        <IconButton icon={Copy} label="Duplicate the step" onClick={actions.duplicate} />
        <IconButton icon={Trash2} label="Delete the step" onClick={actions.remove} />
      </div>
      <div className="scroll">
        <div className="form" ref={body}>
          <ProblemsAt path={slot.path} />
          {kind ? (
            <Properties slot={slot} shape={kind.shape} />
          ) : (
            <Notice tone="warning">This is no known kind of step. Delete it, or fix it in the YAML tab.</Notice>
          )}
        </div>
      </div>
    </>
  );
}
