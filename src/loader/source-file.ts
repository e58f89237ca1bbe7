import path from 'node:path';
import { LineCounter } from 'yaml';
import { CATALOGUE, type FactsOf, type ProblemCode } from './problems/catalogue.ts';
import type { Problem, ProblemKind } from './problems/problem.ts';

/** Offsets into a text: from `start`, up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One YAML file, and the place where its problems are collected. */
export class SourceFile {
  readonly lines = new LineCounter();
  /** The path shown in messages, relative to the working folder. */
  readonly name: string;

  constructor(
    readonly path: string,
    readonly text: string,
    private readonly problems: Problem[],
  ) {
    this.name = displayName(path);
  }

  /** How many errors the whole project has so far. */
  get errorCount(): number {
    return this.problems.reduce((count, problem) => count + Number(problem.severity === 'error'), 0);
  }

  /** The line that `offset` is on, without its ending. */
  lineAround(offset: number): Span {
    const start = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    const ending = /\r?\n|$/g;
    ending.lastIndex = start;
    return { start, end: ending.exec(this.text)?.index ?? start };
  }

  report<Code extends ProblemCode>(code: Code, facts: FactsOf<Code>, { start, end }: Span): void {
    const { severity, message } = CATALOGUE[code] as ProblemKind<unknown>;
    const around = this.lineAround(start);
    this.problems.push({
      severity,
      code,
      file: this.name,
      line: Math.max(1, this.lines.linePos(start).line),
      column: start - around.start + 1,
      message: message(facts),
      excerpt: { text: this.text.slice(around.start, around.end), length: Math.min(end, around.end) - start },
    });
  }
}

function displayName(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') ? file : relative;
}
