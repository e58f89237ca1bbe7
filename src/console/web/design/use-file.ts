import { useEffect, useState } from 'react';
import { type Anchor, anchorAround, anchorsOf } from '../../edit/anchors.ts';
import { applyEdit } from '../../edit/apply.ts';
import { type Edit, valueAt } from '../../edit/edit.ts';
import { readDocuments } from '../../edit/read.ts';
import { call, useCall } from '../api.ts';
import { type Drafts, type FileDraft, isUnsaved, useDrafts } from './drafts.ts';

/** A file that is open, and what can be done with it. */
export interface OpenFile {
  readonly name: string;
  readonly drafts: Drafts;
  readonly draft: FileDraft;
  /** Why the last edit or save did not happen. */
  readonly failure?: string;
  /** The anchor through which the last edit has changed other places too. */
  readonly shared?: Anchor;
  edit(document: number, edit: Edit, burst?: string): void;
  /** Returns whether the draft was saved. */
  save(): Promise<boolean>;
}

const IN_THE_WAY = 'A YAML alias or merge (<<) prevents this change. Make it in the YAML tab.';

export function useFile(name: string): { readonly file?: OpenFile; readonly error?: string } {
  const drafts = useDrafts();
  const { result: disk, error } = useCall('openSource', { file: name }, { on: 'project' });
  const [failure, setFailure] = useState<string>();
  const [last, setLast] = useState<{ readonly text?: string; readonly shared?: Anchor }>({});
  const [isSaving, setSaving] = useState(false);
  useEffect(() => disk && drafts.saw(name, disk), [drafts, name, disk]);
  const draft = drafts.all.get(name);
  if (!draft || !disk) return { error };

  const edit: OpenFile['edit'] = (document, change, burst) => {
    const now = drafts.all.get(name) ?? draft;
    // Each keystroke is applied to the text from before the first, so that intermediate values leave no trace.
    const repeats = burst !== undefined && burst === now.burst && change.op !== 'rename';
    const from = repeats ? (now.past.at(-1)?.text ?? now.text) : now.text;
    const read = readDocuments(from)[document];
    const isGone = change.op === 'remove' && valueAt(read?.value, change.path) === undefined;
    const text = isGone ? from : applyEdit(from, document, change);
    setFailure(text === undefined ? IN_THE_WAY : undefined);
    setLast({ text, shared: read && anchorAround(anchorsOf(read.document), change) });
    if (text !== undefined && text !== now.text) drafts.change(name, text, burst);
  };

  const save: OpenFile['save'] = async () => {
    const now = drafts.all.get(name) ?? draft;
    if (isSaving || !isUnsaved(now)) return false;
    setSaving(true);
    setFailure(undefined);
    try {
      const { saved } = await call('saveSource', { file: name, text: now.text, version: now.base.version });
      if (saved) drafts.saved(name, saved);
      else drafts.saw(name, await call('openSource', { file: name }));
      return saved !== undefined;
    } catch (cause) {
      setFailure((cause as Error).message);
      return false;
    } finally {
      setSaving(false);
    }
  };

  const shared = last.text === draft.text && isUnsaved(draft) ? last.shared : undefined;
  return { file: { name, drafts, draft, failure: failure ?? error, shared, edit, save } };
}
