export type Severity = 'error' | 'warning';

/** An error or a warning in a definition. Lines and columns count from 1. */
export interface Problem {
  readonly severity: Severity;
  readonly code: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** Includes the hint. */
  readonly message: string;
  /** It is in a test, so it blocks only tests. */
  readonly inTest?: true;
  /** The source line, and the length of the part to underline. */
  readonly excerpt: { readonly text: string; readonly length: number };
}

/** Runs `work`, and marks the problems that it adds as `inTest` if `isTest` is true for its result. */
export function markingTests<Result>(
  problems: Problem[],
  work: () => Result,
  isTest: (result: Result) => boolean,
): Result {
  const first = problems.length;
  const result = work();
  if (problems.length > first && isTest(result)) {
    problems.push(...problems.splice(first).map((problem) => ({ ...problem, inTest: true as const })));
  }
  return result;
}

export function isError({ severity }: Pick<Problem, 'severity'>): boolean {
  return severity === 'error';
}

/** An entry of the catalogue. */
export interface ProblemKind<Facts> {
  readonly severity: Severity;
  /** One sentence for the reference page. */
  readonly means: string;
  readonly message: (facts: Facts) => string;
}

export function error<Facts>(means: string, message: (facts: Facts) => string): ProblemKind<Facts> {
  return { severity: 'error', means, message };
}

/** An error whose message is supplied by the code that reports it. */
export function detailedError(means: string): ProblemKind<{ detail: string }> {
  return error(means, ({ detail }) => detail);
}

export function warning<Facts>(means: string, message: (facts: Facts) => string): ProblemKind<Facts> {
  return { severity: 'warning', means, message };
}

/** Of a longer line, only the part around the problem is shown. */
const MAX_EXCERPT_LENGTH = 400;

export function formatProblem({ file, line, column, severity, code, message, excerpt }: Problem): string {
  const gutter = ' '.repeat(String(line).length);
  const from = excerpt.text.length > MAX_EXCERPT_LENGTH ? Math.max(0, column - MAX_EXCERPT_LENGTH / 4) : 0;
  const shown = excerpt.text.slice(from, from + MAX_EXCERPT_LENGTH);
  const indent = shown.slice(0, column - 1 - from).replace(/[^\t]/g, ' ');
  return [
    `${file}:${line}:${column}  ${severity}  ${code}`,
    ...message.split('\n').map((text) => `  ${text}`),
    `  ${line} | ${shown}`,
    `  ${gutter} | ${indent}${'^'.repeat(Math.max(1, Math.min(excerpt.length, MAX_EXCERPT_LENGTH - indent.length)))}`,
  ].join('\n');
}
