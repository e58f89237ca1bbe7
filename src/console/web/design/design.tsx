import { FileQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { Language } from '../../server/api/language.ts';
import type { DefinitionEntry, DefinitionRef } from '../../server/outline.ts';
import { useCall } from '../api.ts';
import { type Focus, isSame, useProject } from '../shell/project.ts';
import { Empty, Loading } from '../ui/feedback.tsx';
import { type Creatable, CreateDialog } from './create.tsx';
import { DefinitionPage } from './definition.tsx';
import { Explorer } from './explorer.tsx';
import { HomePage } from './home.tsx';
import { SourcePage } from './source.tsx';
import { useFile } from './use-file.ts';

/** The list of definitions, beside the definition or file that the URL names. */
export function Design(): ReactNode {
  const { definitions } = useProject();
  const language = useCall('language', {}).result;
  const [creating, setCreating] = useState<Creatable>();
  const { kind, name, line, ...rest } = Object.fromEntries(useSearchParams()[0]);
  const focus: Focus = { ...rest, line: Number(line) || undefined };

  const named = name === undefined ? undefined : ({ kind, name } as DefinitionRef);
  const listed = definitions.find((each) => isSame(each, named) && each.file === (focus.file ?? each.file));
  const file = listed?.file ?? focus.file;
  // One that was just created or renamed is in its file before it is in the list.
  const entry = listed ?? (named && file ? { ...named, file, line: 1, usedBy: [] } : undefined);

  return (
    <div className="design">
      <Explorer current={{ file, entry }} onCreate={() => setCreating('process')} />
      <main className="page">
        {file ? (
          <Opened key={file} name={file} entry={entry} focus={focus} language={language} />
        ) : named ? (
          <Missing what={`${kind} "${name}"`} />
        ) : (
          <HomePage onCreate={setCreating} />
        )}
      </main>
      {creating && (
        <CreateDialog
          first={creating}
          folder={file?.replace(/[^/]*$/, '') ?? ''}
          onClose={() => setCreating(undefined)}
        />
      )}
    </div>
  );
}

interface OpenedProps {
  readonly name: string;
  readonly entry: DefinitionEntry | undefined;
  readonly focus: Focus;
  readonly language: Language | undefined;
}

function Opened({ name, entry, focus, language }: OpenedProps): ReactNode {
  const { file, error } = useFile(name);
  if (!file || !language) return <Loading error={error} />;
  if (file.draft.disk.version === null && file.draft.text === '') return <Missing what={`file ${name}`} />;
  if (!entry) return <SourcePage file={file} line={focus.line} />;
  return (
    <DefinitionPage key={`${entry.kind} ${entry.name}`} entry={entry} file={file} focus={focus} language={language} />
  );
}

function Missing({ what }: { readonly what: string }): ReactNode {
  return (
    <Empty icon={FileQuestion} title={`There is no ${what}`}>
      It may have been renamed, moved or deleted.
    </Empty>
  );
}
