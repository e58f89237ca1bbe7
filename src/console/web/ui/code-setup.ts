import { defaultKeymap, indentLess, indentMore } from '@codemirror/commands';
import { json } from '@codemirror/lang-json';
import { yaml } from '@codemirror/lang-yaml';
import { syntaxHighlighting } from '@codemirror/language';
import { EditorState, type Extension, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';

export type CodeLanguage = 'yaml' | 'json' | 'text';

/** From one line to another, both included, counted from 1. */
export type Lines = readonly [first: number, last: number];

export const markLines = StateEffect.define<Lines | undefined>();

const marked = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(last, { effects, changes, state: { doc } }) {
    const effect = effects.find((each) => each.is(markLines));
    if (!effect) return last.map(changes);
    const [first, final] = effect.value ?? [1, 0];
    const count = Math.min(final, doc.lines) - first + 1;
    const line = Decoration.line({ class: 'cm-marked' });
    return Decoration.set(Array.from({ length: count }, (_, index) => line.range(doc.line(first + index).from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function codeSetup(language: CodeLanguage, label: string, editable: boolean): Extension {
  return [
    EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>('meta[name=csp-nonce]')?.nonce ?? ''),
    EditorView.contentAttributes.of({ 'aria-label': label }),
    EditorState.readOnly.of(!editable),
    editable ? keymap.of([{ key: 'Tab', run: indentMore, shift: indentLess }, ...defaultKeymap]) : [],
    { yaml, json, text: (): Extension => [] }[language](),
    syntaxHighlighting(classHighlighter),
    lineNumbers(),
    marked,
  ];
}
