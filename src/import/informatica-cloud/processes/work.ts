import type { WrittenStep } from '../../steps.ts';

/** What does the work of one of the original's steps. */
export interface ConvertedStep {
  readonly before?: readonly WrittenStep[];
  /** It takes the name and the `catch`. */
  readonly main: WrittenStep;
  /** For when it has succeeded. */
  readonly after?: readonly WrittenStep[];
  /** For when its fault is caught, given the field that holds the fault. */
  onFault?(fault: string): WrittenStep[];
  /** A condition that holds if it has ended with a warning. */
  warned?(): string;
}
