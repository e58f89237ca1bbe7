import { type Document, visit } from 'yaml';
import { spanOf } from './site.ts';
import type { SourceFile, Span } from './source-file.ts';

/** What comes along when YAML is copied from a web page or a chat. */
const STOWAWAYS = [
  { pattern: /^`{3}.*/gm, detail: 'This line is Markdown, not YAML. Delete it, and the one like it at the other end.' },
  {
    pattern: /(?<=^ *(?:- )*(?:-|[\w.]+:)?)\u00A0+/gm,
    detail: 'This looks like a space, but is a no-break space. Replace each in the file with a plain space.',
  },
];

/** Reports the first of them in a document, where YAML's own message would not name the cause. */
export function reportPasted(document: Document, file: SourceFile): boolean {
  const [from = 0, , to = 0] = document.range ?? [];
  const text = file.text.slice(from, to);
  if (!/[`\u00A0]/.test(text)) return false;
  const prose: Span[] = [];
  visit(document, { Scalar: (_, scalar) => void (scalar.type !== 'PLAIN' && prose.push(spanOf(scalar))) });
  for (const { pattern, detail } of STOWAWAYS) {
    for (const { 0: found, index } of text.matchAll(pattern)) {
      const start = from + index;
      if (prose.some((span) => start > span.start && start < span.end)) continue;
      file.report('yaml-syntax', { detail }, { start, end: start + found.length });
      return true;
    }
  }
  return false;
}
