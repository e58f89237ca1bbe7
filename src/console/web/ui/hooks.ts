import { useEffect, useEffectEvent, useRef, useState } from 'react';

interface AsyncAction<Result> {
  readonly busy: boolean;
  /** The result of the latest attempt. */
  readonly result?: Result;
  readonly error?: string;
  /** Ignored while an earlier attempt is pending, so that a double click starts one run. */
  perform(work: () => Promise<Result>): void;
}

/** The state of an action that the user starts. */
export function useAction<Result>(): AsyncAction<Result> {
  const [state, setState] = useState<Omit<AsyncAction<Result>, 'perform'>>({ busy: false });
  const pending = useRef(false);
  const perform = (work: () => Promise<Result>): void => {
    if (pending.current) return;
    pending.current = true;
    setState({ busy: true });
    void work()
      .then(
        (result) => setState({ busy: false, result }),
        ({ message }: Error) => setState({ busy: false, error: message }),
      )
      .finally(() => {
        pending.current = false;
      });
  };
  return { ...state, perform };
}

/** `Mod+Shift+z`, where Mod is Ctrl or ⌘. It is disabled while a dialog is open, and in a box that has its own undo. */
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
