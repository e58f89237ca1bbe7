import type { Journal } from './journal.ts';

export interface Mail {
  /**
   * Hands a whole MIME message over for these recipients, and returns its id. With a journal, it does so at most once.
   */
  send(
    message: Uint8Array,
    envelope: { readonly from: string; readonly to: readonly string[] },
    journal?: Journal,
  ): Promise<string>;
}
