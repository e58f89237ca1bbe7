import { useSearchParams } from 'wouter';

export type Query = Readonly<Record<string, string | undefined>>;

/** What a page shows is in its address, so that it can be linked to. A change with nothing removes that key. */
export function useQuery(): [Query, (change: Query) => void] {
  const [params, setParams] = useSearchParams();
  const query = Object.fromEntries(params);
  const change = (changes: Query): void => {
    const kept = Object.entries({ ...query, ...changes }).flatMap(([key, value]) => (value ? [[key, value]] : []));
    setParams(new URLSearchParams(kept), { replace: true });
  };
  return [query, change];
}
