import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCall } from '../api.ts';
import { PageHeader } from '../ui/page.tsx';
import { FileActions, FileNotices } from './file-bar.tsx';
import { ProblemTray } from './problem-list.tsx';
import { QUIET_MS } from './use-definition.ts';
import type { OpenFile } from './use-file.ts';
import { Yaml } from './yaml.tsx';

/** A whole file as text, which is the one way into a file that holds no definition with a name. */
export function SourcePage({ file, line }: { readonly file: OpenFile; readonly line?: number }): ReactNode {
  const { name, draft } = file;
  const { problems } =
    useCall('checkSource', { file: name, text: draft.text }, { on: 'project', quietMs: QUIET_MS }).result ?? {};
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
