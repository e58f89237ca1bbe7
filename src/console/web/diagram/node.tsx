import type { Node, NodeProps } from '@xyflow/react';
import { RotateCw, Timer } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StepGraphNode } from '../../graph/graph.ts';
import { TONE_ICONS } from '../ui/feedback.tsx';
import { KindIcon } from '../ui/icons.tsx';
import type { Mark } from './trace.ts';

export type DrawnNode = Node<{
  readonly node: StepGraphNode;
  readonly mark?: Mark;
  readonly faint: boolean;
  readonly current: boolean;
}>;

/** A button, so that it can be focused. The diagram handles its click. */
export function NodeView({ data: { node, mark, faint, current } }: NodeProps<DrawnNode>): ReactNode {
  const { id, shape, kind, title, detail, note } = node;
  if (shape === 'junction') return <div className="node-junction" />;
  const NoteIcon = note?.includes('attempts') ? RotateCw : Timer;
  const MarkIcon = mark && TONE_ICONS[mark.tone];
  return (
    <div className={`node node-${shape}`} data-tone={mark?.tone} data-faint={faint} data-current={current}>
      <button
        type="button"
        data-step={id}
        aria-pressed={current}
        title={[title, detail, note].filter(Boolean).join('\n')}
      >
        <KindIcon kind={kind} tile />
        <span className="node-text">
          <strong>{title}</strong> {detail && <small>{detail}</small>}
        </span>
        {note && <NoteIcon className="node-note" aria-label={note} />}
      </button>
      {MarkIcon && (
        <span className="node-mark">
          <MarkIcon />
          {mark.note}
        </span>
      )}
    </div>
  );
}
