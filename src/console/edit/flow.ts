import { moved } from './edit.ts';
import { type YamlCollection, type YamlEntry, yamlEntries } from './entries.ts';
import { applySplices } from './splice.ts';

/** A non-empty flow-style map (`{ }`) or list (`[ ]`). Each change returns the file's new text. */
export class FlowCollection {
  private readonly entries: YamlEntry[];

  constructor(
    private readonly text: string,
    collection: YamlCollection,
  ) {
    this.entries = yamlEntries(text, collection);
  }

  insert(index: number, entry: string): string {
    const before = this.entries[index - 1];
    const at = before?.end ?? this.entries[0]?.start ?? 0;
    return applySplices(this.text, [{ start: at, end: at, text: before ? `, ${entry}` : `${entry}, ` }]);
  }

  /** Also removes one adjacent comma and the space around it, but no comment. */
  remove(index: number): string {
    const { start = 0, end = 0 } = this.entries[index] ?? {};
    const next = this.entries[index + 1];
    const [from, to] = next ? [end, next.start] : [this.entries[index - 1]?.end ?? start, start];
    const between = this.text.slice(from, to);
    const gap = { start: from, end: to, text: between.includes('#') ? between.replace(/^((?:\s|#.*)*),/, '$1') : '' };
    const entry = { start, end, text: '' };
    return applySplices(this.text, next ? [entry, gap] : [gap, entry]);
  }

  move(from: number, to: number): string {
    const texts = moved(this.entries, from, to).map(({ start, end }) => this.text.slice(start, end));
    return applySplices(
      this.text,
      this.entries.map(({ start, end }, index) => ({ start, end, text: texts[index] ?? '' })),
    );
  }
}
