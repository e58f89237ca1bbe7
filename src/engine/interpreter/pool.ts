import type { Cancellation } from './cancellation.ts';

/**
 * Runs `work` on the items, `limit` at a time, reading no further ahead than that. The first error cancels the rest,
 * and is thrown once they have all ended.
 */
export function forEachLimited<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  limit: number,
  outside: Cancellation,
  work: (item: Item, index: number, cancellation: Cancellation) => Promise<void>,
): Promise<void> {
  return outside.nest(async (cancellation) => {
    const errors: unknown[] = [];
    let running = 0;
    let wake = (): void => undefined;
    const fail = (error: unknown): void => {
      if (errors.push(error) === 1) cancellation.cancel();
    };
    const leave = (): void => {
      running--;
      wake();
    };
    const fewerThan = async (most: number): Promise<void> => {
      while (running >= most) await new Promise<void>((resolve) => (wake = resolve));
    };
    try {
      let index = 0;
      for await (const item of items) {
        cancellation.check();
        running++;
        work(item, index++, cancellation).catch(fail).then(leave);
        await fewerThan(limit);
      }
    } catch (error) {
      fail(error);
    }
    await fewerThan(1);
    if (errors.length > 0) throw errors[0];
  });
}
