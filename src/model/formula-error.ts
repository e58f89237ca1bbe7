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
    /** Absent until the mistake has passed the part of the formula that it belongs to. */
    public span?: Span,
    /** For a name that means nothing: the names that would. */
    readonly choice?: { readonly wrong: string; readonly known: readonly string[] },
  ) {
    super(message);
  }
}

/** Runs `work`, and gives the mistake that it throws as a value. */
export function orFormulaError<T>(work: () => T): T | FormulaError {
  try {
    return work();
  } catch (error) {
    if (error instanceof FormulaError) return error;
    throw error;
  }
}
