import { useRef, useState } from 'react';
import type { Typed } from './typed.ts';

/**
 * What is typed into a form lasts as long as the browser's tab, so that it is there after a look at the run.
 * The browser saves that to disk, so a box that is named as `secret` is left out.
 */
export function useTyped(form: string, first: Typed = {}): [Typed, (typed: Typed, secret?: string) => void] {
  const key = `stepgate.typed.${form}`;
  const [typed, setTyped] = useState<Typed>(() => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? first);
  const secrets = useRef(new Set<string>());
  const change = (next: Typed, secret?: string): void => {
    setTyped(next);
    if (secret) secrets.current.add(secret);
    const kept = Object.entries(next).filter(([path]) => !secrets.current.has(path));
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(kept)));
  };
  return [typed, change];
}
