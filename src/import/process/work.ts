import type { Step } from '../steps.ts';

/** What does the work of one of the original's steps. */
export interface Work {
  readonly before?: readonly Step[];
  /** It takes the name and the `catch`. */
  readonly main: Step;
  /** For when it has succeeded. */
  readonly after?: readonly Step[];
  /** For when its fault is caught, given the field that holds the fault. */
  onFault?(fault: string): Step[];
  /** A condition that holds if it has ended with a warning. */
  warned?(): string;
}
