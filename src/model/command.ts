/** What every command is told. Paths are absolute. */
export interface Options {
  readonly project: string;
  /** Absent unless the user named one. */
  readonly env?: string;
  readonly data: string;
  readonly json: boolean;
}

/** What a command has to say. `main` prints one form or the other; progress goes to standard error meanwhile. */
export interface Outcome {
  readonly json: unknown;
  readonly text: string;
  /** The definitions, the run or a test failed: exit 1. */
  readonly failed?: boolean;
}

/** Ends a command with a message in place of a stack trace. Exit 2 is a wrong call, exit 1 anything else. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2 = 1,
    readonly json: unknown = { error: message },
  ) {
    super(message);
  }
}
