import type { ComponentType, ReactNode } from 'react';
import type { JsonObject } from '#model/json.ts';
import type { DefinitionEntry } from '../../server/outline.ts';
import { useProject } from '../shell/project.ts';
import { Notice } from '../ui/feedback.tsx';
import { PreviewRows } from './preview.tsx';
import { TryConnection } from './try-connection.tsx';
import { TryRun } from './try-run.tsx';

interface PanelProps {
  readonly definition: DefinitionEntry;
  /** The definition as it is being edited. */
  readonly keys: JsonObject;
  /** The id of the step that is selected in the diagram. */
  readonly step: string | undefined;
  /** Whether its file has changes that are not saved, and so would not run. */
  readonly unsaved: boolean;
}

/** A tab beside a definition, after the editing tabs. */
interface Panel {
  readonly id: string;
  readonly label: string;
  readonly kinds: readonly DefinitionEntry['kind'][];
  readonly Component: ComponentType<PanelProps>;
}

export const PANELS: readonly Panel[] = [
  { id: 'preview', label: 'Preview', kinds: ['mapping', 'task'], Component: PreviewPanel },
  { id: 'try', label: 'Try', kinds: ['process', 'taskflow', 'mapping', 'task', 'connection'], Component: TryPanel },
];

function TryPanel({ definition: { kind, name }, unsaved }: PanelProps): ReactNode {
  return (
    <>
      <Staleness unsaved={unsaved} />
      <div className="scroll padded" key={`${kind} ${name}`}>
        {kind === 'connection' ? (
          <TryConnection name={name} />
        ) : (
          <TryRun name={name} isTask={kind === 'task' || kind === 'mapping'} />
        )}
      </div>
    </>
  );
}

function PreviewPanel({ definition: { name }, step, unsaved }: PanelProps): ReactNode {
  return (
    <>
      <Staleness unsaved={unsaved} />
      <PreviewRows key={name} name={name} step={step} />
    </>
  );
}

/** Warns if what would run differs from what the user sees. */
function Staleness({ unsaved }: Pick<PanelProps, 'unsaved'>): ReactNode {
  const isBroken = useProject().problems.some(({ severity }) => severity === 'error');
  if (!unsaved && !isBroken) return null;
  return (
    <Notice tone="warning" banner>
      {unsaved
        ? 'Your changes take effect here once they are saved.'
        : 'The project has errors, so its last good build runs.'}
    </Notice>
  );
}
