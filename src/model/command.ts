/** The options common to all commands. Paths are absolute. */
export interface Options {
  readonly project: string;
  /** Absent unless the user named one. */
  readonly env?: string;
  readonly data: string;
  readonly json: boolean;
}

/** A command's result. `main` prints it as text or as JSON; progress goes to standard error. */
export interface Outcome {
  readonly json: unknown;
  readonly text: string;
  /** The definitions, the run or a test failed: exit 1. */
  readonly failed?: boolean;
}

/** Ends a command with a message instead of a stack trace. Exit code 2 is a usage error, 1 anything else. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2 = 1,
    readonly json: unknown = { error: message },
  ) {
    super(message);
  }
}
