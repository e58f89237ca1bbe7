import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { call, useCall } from '../api.ts';
import { fileLink } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Loading, Notice } from '../ui/feedback.tsx';
import { useAction } from '../ui/hooks.ts';

/** The test is shown before it is written: it holds the run's data, and goes into git. */
export function SaveAsTest({ runId, onClose }: { readonly runId: string; onClose(): void }): ReactNode {
  const { result: draft, error } = useCall('draftTest', { runId });
  const saving = useAction<{ file: string }>();
  const file = saving.result?.file;
  const actions = (
    <>
      <Button onClick={onClose}>{file ? 'Done' : 'Cancel'}</Button>
      {!file && (
        <Button type="submit" look="primary" disabled={!draft || saving.busy}>
          Save in the project
        </Button>
      )}
    </>
  );
  const save = (): void => draft && saving.perform(() => call('saveTest', { runId, yaml: draft.yaml }));
  return (
    <Dialog wide title="Save as a test" actions={actions} onSubmit={save} onClose={onClose}>
      {file ? (
        <Notice tone="success">
          Saved as <Link href={fileLink(file)}>{file}</Link>. It runs with <code>stepgate test</code>.
        </Notice>
      ) : (
        draft && (
          <Notice tone={saving.error ? 'error' : draft.passes ? 'info' : 'warning'}>
            {saving.error ??
              `${draft.passes ? 'This test passes.' : 'This test does not pass yet: its first lines say why.'} It holds the run's own data, so read it before you commit it.`}
          </Notice>
        )
      )}
      <div className="card test-draft">
        {draft ? <Code text={draft.yaml} language="yaml" label="The test" /> : <Loading error={error} />}
      </div>
    </Dialog>
  );
}
