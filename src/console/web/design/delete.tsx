import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { withoutDocument } from '../../edit/documents.ts';
import type { DefinitionEntry } from '../../server/outline.ts';
import { call } from '../api.ts';
import { IconButton } from '../ui/button.tsx';
import { Confirm } from '../ui/confirm.tsx';
import type { OpenFile } from './use-file.ts';

interface DeleteProps {
  readonly entry: DefinitionEntry;
  readonly file: OpenFile;
  /** Which of the file's documents it is. */
  readonly document: number;
}

/** For a file with no unsaved changes. It deletes from the file as it was when the user was asked. */
export function DeleteDefinition({ entry: { kind, name, usedBy }, file, document }: DeleteProps): ReactNode {
  const [, navigate] = useLocation();
  const [asked, setAsked] = useState<{ readonly version: string; readonly rest?: string }>();
  const { text, version } = file.draft.base;

  const remove = async ({ version, rest }: NonNullable<typeof asked>): Promise<void> => {
    const { saved } = await (rest === undefined
      ? call('deleteSource', { file: file.name, version })
      : call('saveSource', { file: file.name, version, text: rest }));
    if (!saved) throw new Error(`${file.name} has changed on the disk just now, so nothing was deleted.`);
    navigate('/');
    file.drafts.saw(file.name, saved);
  };

  return (
    <>
      <IconButton
        icon={Trash2}
        label={`Delete the ${kind}`}
        onClick={() => version && setAsked({ version, rest: withoutDocument(text, document) })}
      />
      {asked && (
        <Confirm
          title={`Delete ${name}?`}
          verb="Delete"
          look="danger"
          work={() => remove(asked)}
          onClose={() => setAsked(undefined)}
        >
          {asked.rest === undefined ? `Its file, ${file.name}, is deleted.` : `It is taken out of ${file.name}.`} The
          console cannot undo this.
          {usedBy.length > 0 && <strong> It is used by {usedBy.map((each) => each.name).join(', ')}.</strong>}
        </Confirm>
      )}
    </>
  );
}
