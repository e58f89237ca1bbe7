import path from 'node:path';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar } from 'yaml';
import type { FactsOf, ProblemCode } from './problems/catalogue.ts';
import type { SourceFile, Span } from './source-file.ts';

interface Found {
  readonly key: Node | undefined;
  readonly value: Node | undefined;
  /** How many keys of the path exist. */
  readonly depth: number;
}

/** A location in a definition, as a path of keys. Its line and column are computed only when a problem is reported. */
export class Site {
  constructor(
    readonly file: SourceFile,
    readonly document: Document,
    readonly path: readonly PropertyKey[] = [],
    /** The environment whose overrides have been merged in, and are searched first. */
    private readonly environment?: string,
  ) {}

  at(...keys: readonly PropertyKey[]): Site {
    return new Site(this.file, this.document, [...this.path, ...keys], this.environment);
  }

  within(environment: string): Site {
    return new Site(this.file, this.document, this.path, environment);
  }

  /** Whether it is the environment that sets this, and not the definition itself. */
  get overridden(): boolean {
    return this.override() !== undefined;
  }

  /** Reports a problem with the value here or, with `span`, with that part of its text. */
  report<Code extends ProblemCode>(code: Code, facts: FactsOf<Code>, span?: Span): undefined {
    const { key, value } = this.find();
    const filled = isScalar(value) && value.range?.[0] !== value.range?.[1];
    this.file.report(
      code,
      facts,
      span && filled ? this.inScalar(value, span) : spanOf(filled ? value : (key ?? value)),
    );
  }

  /** Reports a problem with the key that leads here. */
  reportKey<Code extends ProblemCode>(code: Code, facts: FactsOf<Code>): undefined {
    const { key, value } = this.find();
    this.file.report(code, facts, spanOf(key ?? value));
  }

  get line(): number {
    const { key, value } = this.find();
    return this.file.lines.linePos(spanOf(key ?? value).start).line;
  }

  /** Whether that line of the file is part of this site's document. */
  spansLine(line: number): boolean {
    const [start = 0, , end = 0] = this.document.range ?? [];
    const offset = this.file.lines.lineStarts[line - 1] ?? 0;
    return this.file.lineAround(offset).end >= start && offset < end;
  }

  /** Whether the value is an unquoted scalar. `10.50` loads as text, and this distinguishes it from `"10.50"`. */
  get unquoted(): boolean {
    const { value } = this.find();
    return isScalar(value) && value.type === 'PLAIN';
  }

  /** The entries of `map`, which is written here, in their written order. JavaScript would put a key such as `2024` first. */
  entriesOf<Value>(map: Readonly<Record<string, Value>>): [string, Value][] {
    const entries = Object.entries(map);
    if (!entries.some(([key]) => /^\d+$/.test(key))) return entries;
    const written = [this.follow(this.path), this.override()].flatMap((found) => {
      const keys: unknown = found?.value?.toJS(this.document, { mapAsMap: true });
      return keys instanceof Map ? [...keys.keys()] : [keys].flat();
    });
    const names = written.map(String);
    return entries.sort(([a], [b]) => names.indexOf(a) - names.indexOf(b));
  }

  /** The absolute path of a file that is named here. */
  resolve(relative: string): string {
    return path.resolve(path.dirname(this.file.path), relative);
  }

  toString(): string {
    return `${this.file.name}:${this.line}`;
  }

  private find(): Found {
    return this.override() ?? this.follow(this.path);
  }

  private override(): Found | undefined {
    if (this.environment === undefined || this.path.length === 0) return undefined;
    const found = this.follow(['environments', this.environment, ...this.path]);
    return found.depth === this.path.length + 2 ? found : undefined;
  }

  private follow(keys: readonly PropertyKey[]): Found {
    let found: Found = { key: undefined, value: this.document.contents ?? undefined, depth: 0 };
    for (const wanted of keys) {
      const parent = isAlias(found.value) ? found.value.resolve(this.document) : found.value;
      const pair = isMap(parent) ? parent.items.find(({ key }) => String(key) === String(wanted)) : undefined;
      const value = isSeq(parent) ? parent.items[Number(wanted)] : pair?.value;
      if (!pair && !value) break;
      found = { key: asNode(pair?.key), value: asNode(value), depth: found.depth + 1 };
    }
    return found;
  }

  /**
   * Maps a span of the value to the source, which has the same characters in order, plus quotes, escapes and
   * indentation.
   */
  private inScalar(scalar: Scalar, span: Span): Span {
    const { text } = this.file;
    const whole = spanOf(scalar);
    const value = String(scalar.value);
    let at = whole.start;
    if (scalar.type?.startsWith('BLOCK')) at = text.indexOf('\n', at) + 1;
    else if (scalar.type !== 'PLAIN') at += 1;
    let start: number | undefined;
    for (let index = 0; index < Math.min(Math.max(span.end, span.start + 1), value.length); index++) {
      const character = value.charAt(index);
      if (/\s/.test(character)) continue;
      const next = text.indexOf(character, at);
      if (next < 0 || next >= whole.end) return whole;
      if (index >= span.start) start ??= next;
      at = next + 1;
    }
    return { start: start ?? Math.max(whole.start, at - 1), end: at };
  }
}

function asNode(value: unknown): Node | undefined {
  return isNode(value) ? value : undefined;
}

export function spanOf(node: Node | undefined): Span {
  return { start: node?.range?.[0] ?? 0, end: node?.range?.[1] ?? 0 };
}
