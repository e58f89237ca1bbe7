/** Lets work on one thing run one after another, in the order in which it came. */
export class KeyedMutex {
  private readonly latest = new Map<string, Promise<void>>();

  take(key: string, work: () => Promise<void>): Promise<void> {
    const turn = this.latest.get(key)?.then(work, work) ?? work();
    this.latest.set(key, turn);
    return turn.finally(() => this.latest.get(key) === turn && this.latest.delete(key));
  }
}
