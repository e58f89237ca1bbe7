import { isCollection, isMap } from 'yaml';
import type { Json } from '#model/json.ts';
import type { YamlPath } from '../graph/graph.ts';
import { type Anchor, anchorAround, anchorsOf, atAnchor } from './anchors.ts';
import { BlockCollection } from './block.ts';
import { type Edit, edited, placeFor, shifted, startsWith, valueAt } from './edit.ts';
import { indexOf, isBlock, type YamlCollection, type YamlEntry, yamlEntries } from './entries.ts';
import { FlowCollection } from './flow.ts';
import { readDocuments } from './read.ts';
import { replaceLines, replaceValue } from './replace.ts';
import { applyNormalizedSplices, applySplices, normalizeNewlines, spliceBetween } from './splice.ts';
import { entryLines, indented, inline, yamlKey, yamlLines } from './write.ts';

/**
 * The file's text after an edit to one of its documents. Everything else is preserved, including line endings. Returns
 * undefined unless the new text parses to exactly the edited value. An edit inside an alias changes its anchor, and so
 * every alias of it.
 */
export function applyEdit(text: string, document: number, asked: Edit): string | undefined {
  const plain = normalizeNewlines(text);
  const isOpen = !plain.endsWith('\n');
  const file = new File(isOpen ? `${plain}\n` : plain, document);
  if (file.root === undefined) return undefined;
  const edit = atAnchor(file.anchors, asked);
  const scope = anchorAround(file.anchors, edit)?.path ?? [];
  const meant = JSON.stringify(valueAt(edited(file.root, edit), scope));
  const attempt = (from: File): string | undefined => {
    const changed = from.apply(edit);
    const candidates = isOpen ? [changed.replace(/\n$/, ''), changed] : [changed];
    return candidates.find((each) => JSON.stringify(valueAt(readDocuments(each)[document]?.value, scope)) === meant);
  };
  const result = attempt(file) ?? attempt(file.withAnchorsOutOf(edit.path));
  return result && applyNormalizedSplices(text, [spliceBetween(plain, result)]);
}

/** The entry at a path, with its parent collection. */
interface Found {
  readonly holder: YamlCollection;
  readonly entry: YamlEntry;
  readonly index: number;
}

/** A text whose every line ends in `\n`, and one document of it. */
class File {
  readonly root: Json | undefined;
  readonly anchors: readonly Anchor[];
  private readonly contents: unknown;

  constructor(
    private readonly text: string,
    private readonly document: number,
  ) {
    const read = readDocuments(text)[document];
    [this.root, this.contents] = [read?.value, read?.document.contents];
    this.anchors = read ? anchorsOf(read.document) : [];
  }

  /** An equivalent file in which each anchor inside `path` has moved to its next alias outside it. */
  withAnchorsOutOf(path: YamlPath): File {
    for (const { name, path: at, aliases } of this.anchors.filter((anchor) => startsWith(anchor.path, path))) {
      const heir = aliases.find((alias) => !startsWith(alias, path));
      const found = heir && this.find(heir);
      if (!found) continue;
      const { holder, entry } = found;
      const value = valueAt(this.root, at) ?? null;
      const { head, body } = yamlLines(value, 'key');
      const [start = 0, end = 0] = entry.value?.range ?? [];
      const text =
        body && isBlock(holder) && isMap(holder)
          ? replaceLines(this.text, entry, { head: `&${name} ${head}`.trimEnd(), body })
          : applySplices(this.text, [{ start, end, text: `&${name} ${inline(value, true)}` }]);
      return new File(text, this.document).withAnchorsOutOf(path);
    }
    return this;
  }

  apply(edit: Edit): string {
    const { path } = edit;
    if (edit.op === 'set') return this.set(path, edit.value, edit.before);
    if (edit.op === 'insert') return this.insert(path, edit.value);
    if (edit.op === 'remove') return this.remove(path, true);
    const found = this.find(path);
    if (!found) return this.text;
    const { holder, entry, index } = found;
    if (edit.op === 'rename') {
      return applySplices(this.text, [
        { start: entry.start, end: entry.keyEnd, text: yamlKey(edit.key, !isBlock(holder)) },
      ]);
    }
    const { to } = edit;
    if (to.length === path.length && startsWith(to, path.slice(0, -1))) {
      return new (isBlock(holder) ? BlockCollection : FlowCollection)(this.text, holder).move(index, Number(to.at(-1)));
    }
    const lines = isBlock(holder) ? new BlockCollection(this.text, holder).cut(index) : undefined;
    const copied = this.insert(to, valueAt(this.root, path) ?? null, lines);
    return new File(copied, this.document).remove(shifted(path, to, 1), !this.takesLines(to));
  }

  private set(path: YamlPath, value: Json, before?: readonly string[]): string {
    const found = this.find(path);
    if (found) return replaceValue(this.text, found.entry, value, !isBlock(found.holder));
    const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
    const map = this.collectionAt(parent);
    if (!isMap(map)) return parent.length > 0 ? this.set(parent, { [key]: value }) : this.text;
    const index = placeFor(
      map.items.map((pair) => String(pair.key)),
      before,
    );
    if (isBlock(map)) return new BlockCollection(this.text, map).insert(index, entryLines(key, value));
    return new FlowCollection(this.text, map).insert(index, `${yamlKey(key, true)}: ${inline(value, true)}`);
  }

  private insert(slot: YamlPath, value: Json, lines?: string): string {
    const [parent, index] = [slot.slice(0, -1), Number(slot.at(-1))];
    const list = this.collectionAt(parent);
    if (isBlock(list)) return new BlockCollection(this.text, list).insert(index, lines ?? entryLines(undefined, value));
    if (list) return new FlowCollection(this.text, list).insert(index, inline(value, true));
    if (!lines || !this.takesLines(slot)) return this.set(parent, [value]);
    const made = new File(this.set(parent, []), this.document);
    const entry = made.find(parent)?.entry;
    return entry ? replaceLines(made.text, entry, { head: '', body: indented(lines, 2) }) : this.text;
  }

  private remove(path: YamlPath, keepComments: boolean): string {
    const found = this.find(path);
    if (!found) return this.text;
    const { holder, index } = found;
    if (holder.items.length > 1) {
      return isBlock(holder)
        ? new BlockCollection(this.text, holder).remove(index, keepComments)
        : new FlowCollection(this.text, holder).remove(index);
    }
    const empty = isMap(holder) ? {} : [];
    if (path.length === 1) return this.text;
    if (holder.flow) {
      const hasComment = /\s#.*\n/.test(this.text.slice(holder.range?.[0], holder.range?.[1]));
      return hasComment ? new FlowCollection(this.text, holder).remove(index) : this.set(path.slice(0, -1), empty);
    }
    // Remove the entry as usual. A placeholder keeps the YAML valid until the empty value replaces it.
    const filler = entryLines(isMap(holder) ? `${path.at(-1)}-` : undefined, null);
    const filled = new File(new BlockCollection(this.text, holder).insert(1, filler), this.document);
    return new File(filled.remove(path, keepComments), this.document).set(path.slice(0, -1), empty);
  }

  /** Whether an item that is added there stands on lines of its own. */
  private takesLines(slot: YamlPath): boolean {
    return isBlock(this.collectionAt(slot.slice(0, -1)) ?? this.collectionAt(slot.slice(0, -2)));
  }

  /** Undefined for an empty collection, which is replaced rather than added to. */
  private collectionAt(path: YamlPath): YamlCollection | undefined {
    const node = path.length === 0 ? this.contents : this.find(path)?.entry.value;
    return isCollection(node) && node.items.length > 0 ? node : undefined;
  }

  private find(path: YamlPath): Found | undefined {
    const holder = path.length > 0 ? this.collectionAt(path.slice(0, -1)) : undefined;
    const index = holder ? indexOf(holder, path.at(-1) ?? '') : -1;
    const entry = holder && yamlEntries(this.text, holder)[index];
    return holder && entry && { holder, entry, index };
  }
}
