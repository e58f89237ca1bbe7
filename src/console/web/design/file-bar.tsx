import { Check, Redo2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { merge } from '../../edit/documents.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/feedback.tsx';
import { useShortcut } from '../ui/hooks.ts';
import { isUnsaved } from './drafts.ts';
import type { OpenFile } from './use-file.ts';

interface FileProps {
  readonly file: OpenFile;
}

export function FileActions({ file, onSaved }: FileProps & { onSaved?(): void }): ReactNode {
  const { name, drafts, draft } = file;
  const save = async (): Promise<void> => {
    if (await file.save()) onSaved?.();
  };
  useShortcut('Mod+s', save);
  useShortcut('Mod+z', () => drafts.undo(name));
  useShortcut('Mod+Shift+z', () => drafts.redo(name));
  useShortcut('Mod+y', () => drafts.redo(name));
  return (
    <>
      <span className="row-tools">
        <IconButton icon={Undo2} label="Undo" disabled={draft.past.length === 0} onClick={() => drafts.undo(name)} />
        <IconButton icon={Redo2} label="Redo" disabled={draft.future.length === 0} onClick={() => drafts.redo(name)} />
      </span>
      {isUnsaved(draft) ? (
        <>
          <Button onClick={() => discard(file)}>Discard</Button>
          <Button look="primary" onClick={save}>
            Save
          </Button>
        </>
      ) : (
        <span className="saved" role="status">
          <Check /> Saved
        </span>
      )}
    </>
  );
}

/** Shows conflicts between the draft and the disk, and why an edit or save failed. */
export function FileNotices({ file }: FileProps): ReactNode {
  const { name, drafts, draft, failure, shared } = file;
  const { base, disk, text } = draft;
  const isBehind = disk.version !== base.version;
  const isDeleted = disk.version === null;
  const merged = isBehind && (isDeleted ? text : merge(base.text, text, disk.text));

  const actions = (
    <>
      {merged !== false && (
        <Button onClick={() => drafts.catchUp(name, merged)}>{isDeleted ? 'Keep mine' : 'Merge mine in'}</Button>
      )}
      <Button onClick={() => discard(file)}>Discard mine</Button>
    </>
  );
  return (
    <>
      {isBehind && (
        <Notice tone="warning" banner actions={actions}>
          <strong>
            {name} {isDeleted ? 'was deleted' : 'has changed on the disk'} since you began.
          </strong>{' '}
          Your changes will not be saved over that.
          {merged === false && ' They touch the same lines: copy what you need from the YAML tab.'}
        </Notice>
      )}
      {shared && (
        <Notice tone="warning" banner>
          That is written once, as <code>&amp;{shared.name}</code>, so it has changed in all of{' '}
          {[shared.path, ...shared.aliases].map((path) => path.join('.')).join(', ')}.
        </Notice>
      )}
      {failure && (
        <Notice tone="error" banner>
          {failure}
        </Notice>
      )}
    </>
  );
}

/** It can be undone. */
function discard({ name, drafts, draft: { disk } }: OpenFile): void {
  drafts.catchUp(name, disk.text);
}
