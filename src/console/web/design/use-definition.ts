import { useMemo, useState } from 'react';
import { isObject, type JsonObject } from '#model/json.ts';
import { findDocument, pathAt, readDocuments, spanAt } from '../../edit/read.ts';
import { normalizeNewlines } from '../../edit/splice.ts';
import type { StepGraph, YamlPath } from '../../graph/graph.ts';
import { graphOf } from '../../graph/of-definition.ts';
import type { Language } from '../../server/api/language.ts';
import type { DraftCheck } from '../../server/check.ts';
import type { DefinitionRef } from '../../server/outline.ts';
import { useCall } from '../api.ts';
import { Control } from '../forms/control.tsx';
import type { Form } from '../forms/form.tsx';
import { suggest } from '../forms/suggest.ts';
import type { Lines } from '../ui/code-setup.ts';
import type { OpenFile } from './use-file.ts';

/** One definition of an open file, as it is being edited. */
interface EditedDefinition {
  /** While its YAML is broken, the last that could be read. */
  readonly keys: JsonObject;
  readonly isReadable: boolean;
  /** Which of the file's documents it is, or -1 if the file no longer holds it. */
  readonly index: number;
  readonly graph: StepGraph | undefined;
  readonly checked: DraftCheck | undefined;
  readonly form: Form;
  linesOf(path: YamlPath): Lines;
  pathOfLine(line: number): YamlPath;
}

/** Long enough that a check does not run after every keystroke. */
export const DEBOUNCE_MS = 200;
const NO_PROBLEMS: DraftCheck['problems'] = [];

export function useDefinition(file: OpenFile, { kind, name }: DefinitionRef, language: Language): EditedDefinition {
  const { base } = file.draft;
  const text = useMemo(() => normalizeNewlines(file.draft.text), [file.draft.text]);
  const documents = useMemo(() => readDocuments(text), [text]);
  // While its name is being edited, it is found by its saved name.
  const index = useMemo(() => {
    const byName = findDocument(documents, kind, name);
    return byName < 0 ? findDocument(readDocuments(base.text), kind, name) : byName;
  }, [documents, base, kind, name]);
  const { document, value } = documents[index] ?? {};
  const [last, setLast] = useState<JsonObject>({});
  if (isObject(value) && value !== last) setLast(value);
  const keys = isObject(value) ? value : last;

  const graph = useMemo(() => graphOf(kind, keys), [kind, keys]);
  const asking = { on: 'project', debounceMs: file.draft.past.length > 0 ? DEBOUNCE_MS : 0 } as const;
  const checked = useCall('checkSource', { file: file.name, text, document: index }, asking).result;

  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  const linesOf = (path: YamlPath): Lines => {
    const [start, end] = document ? spanAt(text, document, path) : [0, 0];
    return [lineAt(start), lineAt(Math.max(start, end - 1))];
  };
  const fieldsAt = (path: YamlPath): DraftCheck['scopes'][number]['fields'] => {
    const [line] = linesOf(path);
    return checked?.scopes.findLast((scope) => scope.line <= line)?.fields ?? [];
  };
  return {
    keys,
    index,
    graph,
    checked,
    linesOf,
    isReadable: isObject(value),
    pathOfLine: (line) => (document ? pathAt(text, document, text.split('\n', line).join('\n').length) : []),
    form: {
      Control,
      problems: checked?.problems ?? NO_PROBLEMS,
      edit: (edit, burst) => file.edit(index, edit, burst && `${index} ${burst}`),
      suggest: (asked) => suggest(asked, { keys, graph, language, fieldsAt, vocabulary: checked?.vocabulary ?? {} }),
    },
  };
}
