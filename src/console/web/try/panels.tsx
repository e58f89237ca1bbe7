import type { ReactNode } from 'react';
import type { PanelProps } from '../design/panels.ts';
import { useProject } from '../shell/project.ts';
import { Notice } from '../ui/feedback.tsx';
import { PreviewRows } from './preview.tsx';
import { TryConnection } from './try-connection.tsx';
import { TryRun } from './try-run.tsx';

export function TryPanel({ definition: { kind, name }, unsaved }: PanelProps): ReactNode {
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

export function PreviewPanel({ definition: { name }, step, unsaved }: PanelProps): ReactNode {
  return (
    <>
      <Staleness unsaved={unsaved} />
      <PreviewRows key={name} name={name} step={step} />
    </>
  );
}

/** Says so if what would run is not what the user is looking at. */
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
