import { type Document, isNode, isScalar, isSeq, type Node, type Scalar, visit, type YAMLMap } from 'yaml';
import { spanOf } from './site.ts';
import type { SourceFile, Span } from './source-file.ts';
import { quotedForm, valueAround } from './yaml-errors.ts';

type Pitfall = 'yaml-tag' | 'cut-at-hash' | 'split-at-comma' | 'needs-quotes' | 'curly-quotes';

/**
 * YAML must never change a value silently. This reports where it has, and fixes the document to what was meant, so that
 * the rest is still checked without follow-up errors.
 */
export function fixYamlPitfalls(document: Document, file: SourceFile): void {
  const aliased = new Set<string>();
  visit(document, { Alias: (_, alias) => void aliased.add(alias.source) });

  const fix = (scalar: Scalar, pitfall: Pitfall, span: Span, meant = file.text.slice(span.start, span.end)): void => {
    file.report(pitfall, { quoted: quotedForm(meant), mark: meant.charAt(0) }, span);
    scalar.value = meant;
  };

  const asText = (node: Node): Scalar => {
    const scalar = Object.assign(document.createNode(''), { range: node.range });
    fix(scalar, 'needs-quotes', spanOf(node));
    return scalar;
  };

  visit(document, {
    // `match: *.csv`
    Alias: (_, alias) => (alias.resolve(document) ? undefined : asText(alias)),
    Map(_, map) {
      if (!map.flow) return undefined;
      if (isTemplate(map)) return asText(map);
      let before: unknown;
      map.items = map.items.filter(({ value }, index) => {
        before = value ?? before;
        if (value || !isScalar(before)) return true;
        if (map.items[index - 1]?.value) fix(before, 'split-at-comma', valueAround(file, spanOf(before).start, true));
        return false;
      });
      return undefined;
    },
    Scalar(role, scalar, parents) {
      if (!scalar.type) return;
      const { start, end } = spanOf(scalar);
      const written = file.text.slice(start, end);
      const parent = parents.at(-1);
      if ((scalar.tag && !scalar.tag.startsWith('tag:')) || (scalar.anchor && !aliased.has(scalar.anchor))) {
        const mark = file.text.lastIndexOf(scalar.tag ? '!' : '&', start - 1);
        fix(scalar, 'yaml-tag', { start: mark, end }, file.text.slice(mark, end).trim());
      } else if (/^"[a-z]:\\[^\\]/i.test(written)) {
        // In double quotes, `C:\temp\new` holds a tab and a line break.
        fix(scalar, 'needs-quotes', { start, end }, written.slice(1, -1));
      } else if (scalar.type !== 'PLAIN' || written === '<<') {
        return;
      } else if (/^[“‘„].*[”’“]$/s.test(written)) {
        fix(scalar, 'curly-quotes', { start, end }, written.slice(1, -1));
      } else if (role !== 'key' && isCut(scalar, written, commentAt(file.text, end))) {
        const span = { start, end: file.lineAround(end).end };
        fix(scalar, 'cut-at-hash', span, file.text.slice(span.start, span.end).trim());
      } else if (isSeq(parent) && parent.flow && written.startsWith('=') && isOpen(written)) {
        const span = valueAround(file, start, true);
        fix(scalar, 'split-at-comma', span);
        parent.items = parent.items.filter((item) => !isNode(item) || !within(item, { start: end, end: span.end }));
      } else if (typeof scalar.value !== 'string' && !['', '~', String(scalar.value)].includes(written)) {
        // `01234`, `1.10`, `7e2`, `+4420…`, a 19-digit id, `NULL`: keep it as text unless it round-trips unchanged.
        scalar.value = written;
      }
    },
  });
}

/** `{$input.Name}` alone reads as a map with one key and no value. */
function isTemplate(map: YAMLMap): boolean {
  const [first] = map.items;
  return !first?.value && String(first?.key).startsWith('$');
}

/** The comment that directly follows `offset`, with its leading spaces. */
function commentAt(text: string, offset: number): string {
  const comment = /[ \t]*#.*/y;
  comment.lastIndex = offset;
  return comment.exec(text)?.[0] ?? '';
}

/** Whether the comment in `rest`, which follows the scalar on its line, looks like a truncated part of the value. */
function isCut(scalar: Scalar, written: string, rest: string): boolean {
  if (rest === '' || ['number', 'boolean'].includes(typeof scalar.value)) return false;
  const insideQuotes = written.startsWith('=') || written.includes('||') ? isOpen(written) : false;
  return insideQuotes || /^ ?#(?:[^\s#]| ?\{\$| \d+\s*$)/.test(rest);
}

/** Whether a formula stops inside a string or brackets. */
function isOpen(formula: string): boolean {
  const bare = formula.replace(/'[^']*'|"[^"]*"/g, '');
  return /['"]/.test(bare) || bare.split('(').length > bare.split(')').length;
}

function within(node: Node, span: Span): boolean {
  const { start } = spanOf(node);
  return start >= span.start && start < span.end;
}
