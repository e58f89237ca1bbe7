import { createContext, use, useSyncExternalStore } from 'react';
import type { YamlFile } from '../../server/sources.ts';

interface Revision {
  readonly text: string;
  /** The version that the edits started from, which saving may overwrite. */
  readonly base: YamlFile;
}

/** A file as it is being edited. */
export interface FileDraft extends Revision {
  /** The file as it was last seen. If that is not `base`, it has changed meanwhile. */
  readonly disk: YamlFile;
  /** The latest is last. */
  readonly past: readonly Revision[];
  readonly future: readonly Revision[];
  /** Identifies the control that is being typed in. Its consecutive changes are one undo step. */
  readonly burst?: string;
}

const UNDO_STEPS = 200;

export function isUnsaved(draft: FileDraft | undefined): boolean {
  return draft !== undefined && draft.text !== draft.base.text;
}

/** The drafts by file. They outlive the page that shows them. */
export class Drafts {
  all: ReadonlyMap<string, FileDraft> = new Map();
  private readonly listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** A draft with no changes of its own follows the disk. */
  saw(file: string, disk: YamlFile): void {
    const draft = this.all.get(file);
    const stays = draft && (draft.base.version === disk.version || (isUnsaved(draft) && draft.text !== disk.text));
    this.put(file, stays ? { ...draft, disk } : { base: disk, disk, text: disk.text, past: [], future: [] });
  }

  change(file: string, text: string, burst?: string): void {
    this.update(file, (draft) => {
      const goesOn = burst !== undefined && burst === draft.burst;
      return {
        text,
        burst,
        future: [],
        past: goesOn ? draft.past : [...draft.past, revisionOf(draft)].slice(-UNDO_STEPS),
      };
    });
  }

  /** Sets a text that includes the current changes on disk. Undoing it restores the conflict. */
  catchUp(file: string, text: string): void {
    this.change(file, text);
    this.update(file, ({ disk }) => ({ base: disk }));
  }

  /** After a save, the user's own undo and redo revisions may overwrite the saved version. */
  saved(file: string, disk: YamlFile): void {
    this.update(file, ({ base, past, future }) => {
      const carry = (each: Revision): Revision => (each.base.version === base.version ? { ...each, base: disk } : each);
      return { base: disk, disk, past: past.map(carry), future: future.map(carry), burst: undefined };
    });
  }

  undo(file: string): void {
    this.update(file, (draft) => {
      const { past, future } = draft;
      const last = past.at(-1);
      return last ? { ...last, past: past.slice(0, -1), future: [revisionOf(draft), ...future], burst: undefined } : {};
    });
  }

  redo(file: string): void {
    this.update(file, (draft) => {
      const [next, ...future] = draft.future;
      return next ? { ...next, past: [...draft.past, revisionOf(draft)], future, burst: undefined } : {};
    });
  }

  private update(file: string, change: (draft: FileDraft) => Partial<FileDraft>): void {
    const draft = this.all.get(file);
    if (draft) this.put(file, { ...draft, ...change(draft) });
  }

  private put(file: string, draft: FileDraft): void {
    this.all = new Map(this.all).set(file, draft);
    for (const listener of this.listeners) listener();
  }
}

function revisionOf({ text, base }: FileDraft): Revision {
  return { text, base };
}

export const DraftsContext = createContext<Drafts | undefined>(undefined);

/** Re-renders its caller whenever a draft changes. */
export function useDrafts(): Drafts {
  const drafts = use(DraftsContext);
  if (!drafts) throw new Error('Pages must be rendered inside the shell.');
  useSyncExternalStore(drafts.subscribe, () => drafts.all);
  return drafts;
}
