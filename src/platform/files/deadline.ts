/** How long work that was told to stop may take to remove what it has half written. */
const TIDY_MS = 2000;

/** Ends with the signal's fault even if a server has stopped answering, so that `work` cannot end by itself. */
export function untilAborted<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => {
      timer = setTimeout(() => reject(signal.reason), TIDY_MS);
    };
    signal.addEventListener('abort', giveUp, { once: true });
    work()
      .then(resolve, (error: unknown) => reject(signal.aborted ? signal.reason : error))
      .finally(() => {
        signal.removeEventListener('abort', giveUp);
        clearTimeout(timer);
      });
  });
}
