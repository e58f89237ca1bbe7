/**
 * Holds back the requests that arrive in one turn of the event loop, and lets them go together. They then take each
 * step of the gateway and the engine side by side, while its code is in the processor's cache.
 */
export class Intake {
  #turn: Promise<void> | undefined;

  next(): Promise<void> {
    this.#turn ??= new Promise((resolve) => {
      setImmediate(() => {
        this.#turn = undefined;
        resolve();
      });
    });
    return this.#turn;
  }
}
