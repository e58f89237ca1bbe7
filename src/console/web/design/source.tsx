import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMemo } from 'react';
import { applyNormalizedSplices, type Splice } from '../../edit/splice.ts';
import type { ProjectProblem } from '../../server/outline.ts';
import { useCall } from '../api.ts';
import { Code } from '../ui/code.tsx';
import type { Lines } from '../ui/code-setup.ts';
import { PageHeader } from '../ui/page.tsx';
import { FileActions, FileNotices } from './file-bar.tsx';
import { ProblemTray } from './problem-list.tsx';
import { DEBOUNCE_MS } from './use-definition.ts';
import type { OpenFile } from './use-file.ts';

/** A whole file as text: the only way to edit a file that has no named definition. */
export function SourcePage({ file, line }: { readonly file: OpenFile; readonly line?: number }): ReactNode {
  const { name, draft } = file;
  const { problems } =
    useCall('checkSource', { file: name, text: draft.text }, { on: 'project', debounceMs: DEBOUNCE_MS }).result ?? {};
  return (
    <>
      <PageHeader lead={<FileText />} title={name}>
        <FileActions file={file} />
      </PageHeader>
      <FileNotices file={file} />
      <Yaml file={file} lines={line ? [line, line] : undefined} problems={problems} />
      <ProblemTray here={name} problems={problems?.filter((each) => each.file === name) ?? []} />
    </>
  );
}

interface YamlProps {
  readonly file: OpenFile;
  readonly lines?: Lines;
  /** The line that it opens at. */
  readonly top?: number;
  readonly problems?: readonly ProjectProblem[];
}

/** Typing within this interval is one undo step. */
const BURST_MS = 2000;

export function Yaml({ file: { name, drafts, draft }, lines, top, problems }: YamlProps): ReactNode {
  const own = useMemo(() => problems?.filter(({ file }) => file === name), [problems, name]);
  const onChange = (splices: readonly Splice[]): void => {
    const { text } = drafts.all.get(name) ?? draft;
    drafts.change(name, applyNormalizedSplices(text, splices), `yaml ${Math.floor(Date.now() / BURST_MS)}`);
  };
  return (
    <Code language="yaml" label="YAML" text={draft.text} lines={lines} top={top} problems={own} onChange={onChange} />
  );
}
