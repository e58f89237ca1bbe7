import { moved } from './edit.ts';
import { lineEnd, lineStart, type YamlCollection, yamlEntries } from './entries.ts';
import { indented } from './write.ts';

/** An entry's whole lines. */
interface Piece {
  /** The comments right above it. */
  readonly comments: string;
  readonly lines: string;
}

/** A block-style map or list, split into its entries. Each change returns the file's new text. */
export class BlockCollection {
  private readonly pieces: Piece[] = [];
  /** The text before each piece: blank lines, and comments that belong to no entry. */
  private readonly gaps: string[] = [];
  private readonly start: number;
  private readonly end: number;
  /** The text to the left of the first entry: spaces, or the dash of the enclosing item. */
  private readonly margin: string;

  constructor(
    private readonly text: string,
    collection: YamlCollection,
  ) {
    const entries = yamlEntries(text, collection);
    const first = entries[0]?.start ?? 0;
    this.margin = text.slice(lineStart(text, first), first);
    const { length: indent } = this.margin;
    const below = new RegExp(`(?:\\s*\\n)?(?: {${indent + 1},}#.*\\n)`, 'y');
    this.start = this.margin.trim() ? lineStart(text, first) : this.above(lineStart(text, first), 0);
    let at = this.start;
    for (const entry of entries) {
      const top = lineStart(text, entry.start);
      const head = this.above(top, at);
      this.gaps.push(text.slice(at, head));
      at = lineEnd(text, entry.end) + 1;
      for (below.lastIndex = at; below.test(text); ) at = below.lastIndex;
      this.pieces.push({ comments: text.slice(head, top), lines: ' '.repeat(indent) + text.slice(top + indent, at) });
    }
    this.end = at;
  }

  /** An entry with its comments, as `insert` takes it. */
  cut(index: number): string {
    const { comments = '', lines = '' } = this.pieces[index] ?? {};
    return indented(comments + lines, -this.margin.length);
  }

  insert(index: number, lines: string): string {
    const spaced = this.gaps.length > 1 && this.gaps.slice(1).every((gap) => gap === '\n');
    const piece = { comments: '', lines: indented(lines, this.margin.length) };
    return this.join(this.pieces.toSpliced(index, 0, piece), this.gaps.toSpliced(index || 1, 0, spaced ? '\n' : ''));
  }

  /** The comments above it may be about something else, so they stay unless they were moved with it. */
  remove(index: number, keepComments: boolean): string {
    const comments = keepComments ? (this.pieces[index]?.comments ?? '') : '';
    const spare = index || 1;
    const gaps = comments || this.gaps[spare]?.trim() ? this.gaps : this.gaps.toSpliced(spare, 1, '');
    return this.join(this.pieces.with(index, { comments, lines: '' }), gaps);
  }

  move(from: number, to: number): string {
    return this.join(moved(this.pieces, from, to), this.gaps);
  }

  /** Where the comment lines begin that end at `offset`. */
  private above(offset: number, limit: number): number {
    const before = lineStart(this.text, offset - 1);
    const isComment =
      offset > limit && new RegExp(`^ {0,${this.margin.length}}#`).test(this.text.slice(before, offset));
    return isComment ? this.above(before, limit) : offset;
  }

  private join(pieces: readonly Piece[], gaps: readonly string[]): string {
    const all = pieces.map(({ comments, lines }, index) => (gaps[index] ?? '') + comments + lines).join('');
    const whole = all.replace(new RegExp(`^ {${this.margin.length}}(?=[^\\s#])`, 'm'), () => this.margin);
    return this.text.slice(0, this.start) + whole + this.text.slice(this.end);
  }
}
