/** Where one environment keeps its secrets. No value is ever read out through it. */
export interface SecretStore {
  /** Where a user would find the secret. */
  place(name: string): string;
  has(name: string): Promise<boolean>;
  /** Gives where it was put. */
  set(name: string, value: string): Promise<string>;
}
