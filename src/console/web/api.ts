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

export interface CallState<Result> {
  /** The latest that has come. It stays while a newer one is on its way. */
  readonly result?: Result;
  readonly error?: string;
  /** Whether the result is for an earlier input. */
  readonly stale: boolean;
}

export interface CallOptions {
  /** Asks again when this changes on the server. */
  readonly on?: ChangeTopic;
  /** Waits until the input has stayed the same for this long. */
  readonly debounceMs?: number;
}

/** Asks now, and again whenever the input changes. With no input it does not ask. */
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
    // One at a time, so that a slow answer is not overtaken for ever by news of changes.
    const ask = async (): Promise<void> => {
      if (++waiting > 1) return;
      while (wanted && waiting > 0) {
        waiting = 1;
        const began = performance.now();
        await call(name, JSON.parse(asked)).then(
          (result) => wanted && setAnswer({ result, asked }),
          ({ message }: Error) => wanted && setAnswer((last) => ({ ...last, error: message })),
        );
        // The server that answers also does the runs, and a page that follows them leaves it half of its time.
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
