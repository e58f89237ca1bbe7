import { type RefObject, useEffect, useRef } from 'react';

/** Gives a ref, and a way to move the keyboard to the first control of a part of it that is about to be drawn. */
export function useFocusNext(): [RefObject<HTMLDivElement | null>, (selector: string) => void] {
  const root = useRef<HTMLDivElement>(null);
  const wanted = useRef<string>(undefined);
  useEffect(() => {
    const part = wanted.current ? root.current?.querySelector(wanted.current) : undefined;
    wanted.current = undefined;
    (part?.querySelector<HTMLElement>('textarea, select:not(.variant)') ?? part?.querySelector('button'))?.focus();
  });
  return [
    root,
    (selector) => {
      wanted.current = selector;
    },
  ];
}
