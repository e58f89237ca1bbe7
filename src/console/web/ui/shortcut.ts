import { useEffect, useEffectEvent } from 'react';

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
