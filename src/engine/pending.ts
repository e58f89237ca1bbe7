/** Counts work that is in progress, so that it can be waited for. */
export class Pending {
  #count = 0;
  #waiting: (() => void)[] = [];

  async track<Result>(work: Promise<Result>): Promise<Result> {
    this.#count++;
    try {
      return await work;
    } finally {
      if (--this.#count === 0) for (const resolve of this.#waiting.splice(0)) resolve();
    }
  }

  /** Resolves when no work is left, including any that the last of it started. */
  async settled(): Promise<void> {
    do {
      if (this.#count > 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
      await new Promise(setImmediate);
    } while (this.#count > 0);
  }
}
