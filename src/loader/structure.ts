import { type Document, isCollection, isPair, isScalar } from 'yaml';
import { spanOf } from './site.ts';
import type { SourceFile, Span } from './source-file.ts';

/** Room for steps at their deepest, and for data within them. */
const MAX_DEPTH = 200;
const TOO_DEEP = `Lists and maps nest at most ${MAX_DEPTH} deep.`;

/**
 * Reports nesting that would overflow the stack, or else a key that a map has twice, and says whether it has. The
 * library's own search for such keys takes minutes on a large lookup.
 */
export function reportStructure(document: Document, file: SourceFile): boolean {
  const report = (detail: string, span: Span): true => {
    file.report('yaml-syntax', { detail }, span);
    return true;
  };

  const walk = (node: unknown, depth: number): boolean => {
    if (!isCollection(node)) return false;
    if (depth > MAX_DEPTH) return report(TOO_DEEP, spanOf(node));
    const keys = new Set<string>();
    return node.items.some((item) => {
      if (!isPair(item)) return walk(item, depth + 1);
      const { key, value } = item;
      // A key with no value may be the rest of a text that was split at a comma, and is reported as that.
      if (isScalar(key) && (value || !node.flow) && document.errors.length === 0) {
        // As it is written: `007` and `7` are two keys, and `7` and `"7"` are one.
        const name = key.source ?? String(key.value);
        if (keys.has(name)) return report('Map keys must be unique.', spanOf(key));
        keys.add(name);
      }
      return walk(key, depth + 1) || walk(value, depth + 1);
    });
  };
  return walk(document.contents, 1);
}
