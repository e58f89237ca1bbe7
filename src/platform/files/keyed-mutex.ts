/** Runs the work for each key one at a time, in order of arrival. */
export class KeyedMutex {
  private readonly latest = new Map<string, Promise<void>>();

  run(key: string, work: () => Promise<void>): Promise<void> {
    const result = this.latest.get(key)?.then(work, work) ?? work();
    this.latest.set(key, result);
    return result.finally(() => this.latest.get(key) === result && this.latest.delete(key));
  }
}
