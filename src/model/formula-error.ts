/** Offsets into a formula's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export type FormulaErrorKind = 'syntax' | 'field' | 'parameter' | 'function' | 'call' | 'arguments' | 'type' | 'place';

/** What is wrong with a formula. The parser and the lowering throw it, and their entry points return it. */
export class FormulaError extends Error {
  constructor(
    readonly kind: FormulaErrorKind,
    message: string,
    /** Filled in as the error propagates through the expression that caused it. */
    public span?: Span,
    /** For an unknown name: the valid names, for a suggestion. */
    readonly choice?: { readonly wrong: string; readonly known: readonly string[] },
  ) {
    super(message);
  }
}

/** Runs `work`, and returns a `FormulaError` instead of throwing it. */
export function orFormulaError<T>(work: () => T): T | FormulaError {
  try {
    return work();
  } catch (error) {
    if (error instanceof FormulaError) return error;
    throw error;
  }
}
