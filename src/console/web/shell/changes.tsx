import { createContext, type ReactNode, use, useEffect, useMemo, useState } from 'react';
import type { ChangeTopic } from '../../server/workspace.ts';

interface ChangeFeed {
  readonly connected: boolean;
  /** Returns a function that unsubscribes. */
  subscribe(topic: ChangeTopic, listener: () => void): () => void;
}

const Feed = createContext<ChangeFeed>({ connected: true, subscribe: () => () => undefined });

/** Listens for changes on the server. After a reconnect, everything counts as changed. */
export function ChangesProvider({ children }: { readonly children: ReactNode }): ReactNode {
  const [target] = useState(() => new EventTarget());
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    let source: EventSource | undefined;
    // A browser allows six connections to a server, so a hidden tab closes its own.
    const follow = (): void => {
      source?.close();
      if (document.hidden) return;
      source = new EventSource('/console/api/changes');
      source.onmessage = ({ data }) => target.dispatchEvent(new Event(data));
      source.onerror = () => setConnected(false);
      source.onopen = () => {
        setConnected(true);
        target.dispatchEvent(new Event('open'));
      };
    };
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      source?.close();
    };
  }, [target]);

  const subscribe = useMemo(
    (): ChangeFeed['subscribe'] => (topic, listener) => {
      const listening = new AbortController();
      for (const name of [topic, 'open']) target.addEventListener(name, listener, { signal: listening.signal });
      return () => listening.abort();
    },
    [target],
  );
  return <Feed value={useMemo(() => ({ connected, subscribe }), [connected, subscribe])}>{children}</Feed>;
}

export function useChanges(): ChangeFeed {
  return use(Feed);
}
