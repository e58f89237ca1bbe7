import { useRef, useState } from 'react';

export interface Action<Result> {
  readonly busy: boolean;
  /** Of the latest try. */
  readonly result?: Result;
  readonly error?: string;
  /** Does nothing while an earlier try is under way: a double click starts one run. */
  perform(work: () => Promise<Result>): void;
}

/** Something that the user sets off, and how it went. */
export function useAction<Result>(): Action<Result> {
  const [state, setState] = useState<Omit<Action<Result>, 'perform'>>({ busy: false });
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
