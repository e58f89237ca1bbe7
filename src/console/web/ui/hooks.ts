import { useEffect, useEffectEvent, useRef, useState } from 'react';

export interface AsyncAction<Result> {
  readonly busy: boolean;
  /** Of the latest try. */
  readonly result?: Result;
  readonly error?: string;
  /** Does nothing while an earlier try is under way: a double click starts one run. */
  perform(work: () => Promise<Result>): void;
}

/** Something that the user sets off, and how it went. */
export function useAction<Result>(): AsyncAction<Result> {
  const [state, setState] = useState<Omit<AsyncAction<Result>, 'perform'>>({ busy: false });
  const underWay = useRef(false);
  const perform = (work: () => Promise<Result>): void => {
    if (underWay.current) return;
    underWay.current = true;
    setState({ busy: true });
    void work()
      .then(
        (result) => setState({ busy: false, result }),
        ({ message }: Error) => setState({ busy: false, error: message }),
      )
      .finally(() => {
        underWay.current = false;
      });
  };
  return { ...state, perform };
}

/** `Mod+Shift+z`, where Mod is Ctrl or ⌘. It rests while a dialog is open, and in a box that has its own undo. */
export function useShortcut(keys: string, action: () => void): void {
  const act = useEffectEvent(action);
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const { ctrlKey, metaKey, shiftKey, altKey, key = '', target } = event;
      const pressed = [(ctrlKey || metaKey) && 'Mod', altKey && 'Alt', shiftKey && 'Shift', key.toLowerCase()];
      if (pressed.filter(Boolean).join('+') !== keys || document.querySelector('dialog[open]')) return;
      if (/[zy]$/.test(keys) && (target as Element).matches(':is(input, textarea):not(.form *)')) return;
      event.preventDefault();
      act();
    };
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, [keys]);
}
