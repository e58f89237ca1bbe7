import { ChevronRight, FileWarning } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'wouter';
import type { DefinitionEntry, ProjectProblem } from '../../server/outline.ts';
import { definitionLink, fileLink } from '../shell/project.ts';
import { formatCount } from '../ui/format.ts';
import { DefinitionIcon } from '../ui/icons.tsx';
import { isUnsaved, useDrafts } from './drafts.ts';
import { ProblemCounts } from './problem-list.tsx';

/** A definition, or a file whose problems are in none. */
export interface TreeRow {
  readonly file: string;
  readonly entry?: DefinitionEntry;
  readonly problems: readonly ProjectProblem[];
}

interface FolderProps {
  readonly current: TreeRow | undefined;
  /** Tests are folded away, unless they were searched for. */
  readonly isSearch: boolean;
  readonly rows: readonly TreeRow[];
  readonly depth: number;
}

export function TreeFolder({ rows, depth, ...shared }: FolderProps): ReactNode {
  const groups = Map.groupBy(rows, ({ file }) => file.split('/').slice(0, -1)[depth]);
  const own = groups.get(undefined) ?? [];
  const tests = own.filter(({ entry }) => entry?.kind === 'test');
  const items = (some: readonly TreeRow[]): ReactNode =>
    some.map((row) => <Item key={`${row.file} ${row.entry?.line}`} row={row} isCurrent={row === shared.current} />);
  return (
    <ul>
      {items(own.filter(({ entry }) => entry?.kind !== 'test'))}
      {tests.length > 0 && (
        <Fold
          className="tests"
          label={formatCount(tests.length, 'test')}
          rows={tests}
          open={shared.isSearch || tests.some((row) => row === shared.current)}
        >
          <ul>{items(tests)}</ul>
        </Fold>
      )}
      {[...groups].map(
        ([folder, inside]) =>
          folder !== undefined && (
            <Fold key={folder} label={folder} rows={inside} open>
              <TreeFolder rows={inside} depth={depth + 1} {...shared} />
            </Fold>
          ),
      )}
    </ul>
  );
}

interface FoldProps extends ComponentProps<'details'> {
  readonly label: string;
  readonly rows: readonly TreeRow[];
}

function Fold({ label, rows, children, ...rest }: FoldProps): ReactNode {
  return (
    <li>
      <details {...rest}>
        <summary>
          <ChevronRight />
          <span className="grow clip">{label}</span>
          <ProblemCounts problems={rows.flatMap(({ problems }) => problems)} terse />
        </summary>
        {children}
      </details>
    </li>
  );
}

function Item({
  row: { file, entry, problems },
  isCurrent,
}: {
  readonly row: TreeRow;
  readonly isCurrent: boolean;
}): ReactNode {
  const drafts = useDrafts();
  const name = entry?.name ?? file.split('/').at(-1);
  return (
    <li ref={isCurrent ? reveal : undefined}>
      <Link
        href={entry ? definitionLink(entry, { file }) : fileLink(file, problems[0]?.line)}
        aria-current={isCurrent ? 'page' : undefined}
        data-kind={entry?.kind}
        title={`${name}\n${entry?.kind ?? 'file'} in ${file}`}
      >
        {entry ? <DefinitionIcon of={entry} /> : <FileWarning />}
        <span className="grow clip">{name}</span>
        {isUnsaved(drafts.all.get(file)) && <span className="unsaved" role="img" aria-label="not saved" />}
        <ProblemCounts problems={problems} terse />
      </Link>
    </li>
  );
}

function reveal(item: HTMLElement | null): void {
  item?.scrollIntoView({ block: 'nearest' });
}
