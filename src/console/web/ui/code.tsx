import { setDiagnostics } from '@codemirror/lint';
import { Transaction } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import type { Problem } from '#loader/problems/problem.ts';
import { normalizeNewlines, type Splice, spliceBetween } from '../../edit/splice.ts';
import { type CodeLanguage, codeSetup, type Lines, markLines } from './code-setup.ts';

interface CodeProps {
  readonly text: string;
  readonly language: CodeLanguage;
  readonly label: string;
  /** These are marked, and scrolled to. */
  readonly lines?: Lines;
  /** The line that it opens at. */
  readonly top?: number;
  readonly problems?: readonly Problem[];
  /** Makes it editable. The splices are in order, and are of `text` with every line ending as `\n`. */
  onChange?(splices: readonly Splice[]): void;
}

/** Text with line numbers and colours, of any length. It fills the height that it is given. */
export function Code({ text, language, label, lines, top = 1, problems, onChange }: CodeProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const editable = onChange !== undefined;
  const changed = useEffectEvent((splices: readonly Splice[]) => onChange?.(splices));

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ changes, transactions }) => {
      if (changes.empty || transactions.some((each) => each.annotation(Transaction.remote))) return;
      const splices: Splice[] = [];
      changes.iterChanges((start, end, _from, _to, inserted) => splices.push({ start, end, text: `${inserted}` }));
      changed(splices);
    });
    const made = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [codeSetup(language, label, editable), listener],
    });
    setView(made);
    return () => made.destroy();
  }, [language, label, editable]);

  useEffect(() => {
    if (!view) return;
    const { start, end, text: insert } = spliceBetween(`${view.state.doc}`, normalizeNewlines(text));
    view.dispatch({ changes: { from: start, to: end, insert }, annotations: Transaction.remote.of(true) });
  }, [view, text]);

  const open = useEffectEvent(({ state: { doc } }: EditorView) =>
    EditorView.scrollIntoView(doc.line(Math.min(top, doc.lines)).from, { y: 'start', yMargin: 10 }),
  );
  useEffect(() => view?.dispatch({ effects: open(view) }), [view]);

  const [first, last] = lines ?? [];
  useEffect(() => {
    const isThere = view && first !== undefined && last !== undefined && first >= 1 && first <= view.state.doc.lines;
    view?.dispatch({ effects: markLines.of(isThere ? [first, last] : undefined) });
    if (!isThere || view.hasFocus) return;
    const anchor = view.state.doc.line(first).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'start', yMargin: 80 }) });
  }, [view, first, last]);

  useEffect(() => {
    if (!view || !problems) return;
    const { doc } = view.state;
    const diagnostics = problems.map(({ line, column, excerpt, severity, message }) => {
      const { from, to } = doc.line(Math.min(line, doc.lines));
      const start = Math.min(from + column - 1, to);
      return { from: start, to: Math.min(start + Math.max(excerpt.length, 1), to), severity, message };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [view, problems]);

  return <div className="code" ref={parent} />;
}
