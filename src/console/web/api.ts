import { useEffect, useState } from 'react';
import type { CallName, InputOf, ResultOf } from '../server/api.ts';
import type { ChangeTopic } from '../server/workspace.ts';
import { useChanges } from './shell/changes.tsx';

/** Rejects with an error whose message is for the user. */
export async function call<Name extends CallName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  const response = await fetch(`/console/api/${name}`, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify(input),
  }).catch(() => Promise.reject(new Error('The console cannot reach "stepgate serve". Is it still running?')));
  const { result, error } = (await response.json()) as { result: ResultOf<Name>; error?: string };
  if (!response.ok) throw new Error(error);
  return result;
}

interface CallState<Result> {
  /** The latest result. It stays while a newer request is pending. */
  readonly result?: Result;
  readonly error?: string;
  /** Whether the result is for an earlier input. */
  readonly stale: boolean;
}

interface CallOptions {
  /** Calls again when this changes on the server. */
  readonly on?: ChangeTopic;
  /** Waits until the input has stayed the same for this long. */
  readonly debounceMs?: number;
}

/** Calls now, and again whenever the input changes. With no input it makes no call. */
export function useCall<Name extends CallName>(
  name: Name,
  input: InputOf<Name> | undefined,
  { on, debounceMs = 0 }: CallOptions = {},
): CallState<ResultOf<Name>> {
  const [answer, setAnswer] = useState<{ result?: ResultOf<Name>; error?: string; asked?: string }>({});
  const { subscribe } = useChanges();
  const asked = input && JSON.stringify(input);
  useEffect(() => {
    if (asked === undefined) return undefined;
    let wanted = true;
    let waiting = 0;
    // One request at a time, so that frequent changes cannot starve a slow response.
    const ask = async (): Promise<void> => {
      if (++waiting > 1) return;
      while (wanted && waiting > 0) {
        waiting = 1;
        const began = performance.now();
        await call(name, JSON.parse(asked)).then(
          (result) => wanted && setAnswer({ result, asked }),
          ({ message }: Error) => wanted && setAnswer((last) => ({ ...last, error: message })),
        );
        // The same server executes the runs, so a page that follows them takes at most half of its time.
        if (waiting > 1) await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
        waiting--;
      }
    };
    const timer = setTimeout(ask, debounceMs);
    const unsubscribe = on && subscribe(on, ask);
    return () => {
      wanted = false;
      clearTimeout(timer);
      unsubscribe?.();
    };
  }, [name, asked, on, debounceMs, subscribe]);
  return { result: answer.result, error: answer.error, stale: answer.asked !== asked };
}
