import { isObject, type Json } from '#model/json.ts';
import type { YamlPath } from '../graph/graph.ts';

/** One change to a definition. */
export type Edit =
  /** Creates missing parent maps. A new key goes before the first of `before` that exists, or else last. */
  | { readonly op: 'set'; readonly path: YamlPath; readonly value: Json; readonly before?: readonly string[] }
  /** The path ends in the new item's index. A missing list is created. */
  | { readonly op: 'insert'; readonly path: YamlPath; readonly value: Json }
  | { readonly op: 'remove'; readonly path: YamlPath }
  | { readonly op: 'rename'; readonly path: YamlPath; readonly key: string }
  /** `to` is a list and an index, as they are before the move. A key moves only within its map. */
  | { readonly op: 'move'; readonly path: YamlPath; readonly to: YamlPath };

export function valueAt(root: Json | undefined, path: YamlPath): Json | undefined {
  return path.reduce<Json | undefined>((value, key) => {
    if (Array.isArray(value)) return value[Number(key)];
    return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }, root);
}

export function startsWith(path: YamlPath, start: YamlPath): boolean {
  return start.length <= path.length && start.every((key, index) => key === path[index]);
}

/** Where `path` is after an item has been added at `slot` (by 1), or taken from there (by -1). */
export function shifted(path: YamlPath, slot: YamlPath, by: 1 | -1): YamlPath {
  const depth = slot.length - 1;
  const [index, from] = [Number(path[depth]), Number(slot[depth])];
  const moves = startsWith(path, slot.slice(0, -1)) && (by > 0 ? index >= from : index > from);
  return moves ? path.with(depth, index + by) : path;
}

type Pairs = [string, Json][];

/** Applies the edit to plain data. */
export function edited(root: Json, edit: Edit): Json {
  const { path } = edit;
  const [parent, key] = [path.slice(0, -1), path.at(-1) ?? ''];
  const holder = valueAt(root, parent);
  const items = Array.isArray(holder) ? holder : undefined;
  const pairs: Pairs = isObject(holder) ? Object.entries(holder) : [];
  const index = items ? Number(key) : pairs.findIndex(([each]) => each === key);
  const put = (value: Json): Json => (parent.length === 0 ? value : edited(root, { op: 'set', path: parent, value }));
  const putPairs = (changed: Pairs): Json => put(Object.fromEntries(changed));

  switch (edit.op) {
    case 'set':
      if (items) return put(items.with(index, edit.value));
      if (index >= 0) return putPairs(pairs.with(index, [`${key}`, edit.value]));
      return putPairs(pairs.toSpliced(placeFor(Object.keys(holder ?? {}), edit.before), 0, [`${key}`, edit.value]));
    case 'insert':
      return put((items ?? []).toSpliced(Number(key), 0, edit.value));
    case 'remove':
      return items ? put(items.toSpliced(index, 1)) : putPairs(pairs.filter(([each]) => each !== key));
    case 'rename':
      return putPairs(pairs.map(([each, value]) => [each === key ? edit.key : each, value]));
    case 'move': {
      if (!items) return putPairs(moved(pairs, index, Number(edit.to.at(-1))));
      const copied = edited(root, { op: 'insert', path: edit.to, value: items[index] ?? null });
      return edited(copied, { op: 'remove', path: shifted(path, edit.to, 1) });
    }
  }
}

export function placeFor(keys: readonly string[], before: readonly string[] = []): number {
  const index = keys.findIndex((key) => before.includes(key));
  return index < 0 ? keys.length : index;
}

export function moved<Item>(items: readonly Item[], from: number, to: number): Item[] {
  return items.toSpliced(from, 1).toSpliced(to > from ? to - 1 : to, 0, ...items.slice(from, from + 1));
}
