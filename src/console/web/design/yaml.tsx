import { type ReactNode, useMemo } from 'react';
import { applyPlainSplices, type Splice } from '../../edit/splice.ts';
import type { PlacedProblem } from '../../server/outline.ts';
import { Code } from '../ui/code.tsx';
import type { Lines } from '../ui/code-setup.ts';
import type { OpenFile } from './use-file.ts';

interface YamlProps {
  readonly file: OpenFile;
  readonly lines?: Lines;
  /** The line that it opens at. */
  readonly top?: number;
  readonly problems?: readonly PlacedProblem[];
}

/** Typing is undone in pieces of this length. */
const BURST_MS = 2000;

export function Yaml({ file: { name, drafts, draft }, lines, top, problems }: YamlProps): ReactNode {
  const own = useMemo(() => problems?.filter(({ file }) => file === name), [problems, name]);
  const onChange = (splices: readonly Splice[]): void => {
    const { text } = drafts.all.get(name) ?? draft;
    drafts.change(name, applyPlainSplices(text, splices), `yaml ${Math.floor(Date.now() / BURST_MS)}`);
  };
  return (
    <Code language="yaml" label="YAML" text={draft.text} lines={lines} top={top} problems={own} onChange={onChange} />
  );
}
