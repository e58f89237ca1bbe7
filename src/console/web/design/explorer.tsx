import { Plus, Search } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { DefinitionEntry } from '../../server/outline.ts';
import { isSame, useProject } from '../shell/project.ts';
import { IconButton } from '../ui/button.tsx';
import { useShortcut } from '../ui/hooks.ts';
import { ProblemCounts } from './problem-list.tsx';
import { TreeFolder, type TreeRow } from './tree.tsx';

interface ExplorerProps {
  readonly current: { readonly file?: string; readonly entry?: DefinitionEntry };
  onCreate(): void;
}

export function Explorer({ current, onCreate }: ExplorerProps): ReactNode {
  const { name, definitions, problems } = useProject();
  const [search, setSearch] = useState('');
  const box = useRef<HTMLInputElement>(null);
  useShortcut('Mod+k', () => box.current?.select());

  const byFile = Map.groupBy(problems, ({ file }) => file);
  const all: TreeRow[] = [
    ...definitions.map((entry) => ({
      entry,
      file: entry.file,
      problems: byFile.get(entry.file)?.filter(({ within }) => isSame(within, entry)) ?? [],
    })),
    ...[...byFile]
      .map(([file, own]) => ({ file, problems: own.filter(({ within }) => !within) }))
      .filter((row) => row.problems.length > 0),
  ];
  const currentRow = all.find(
    ({ file, entry }) => file === current.file && (entry ? isSame(entry, current.entry) : !current.entry),
  );
  const words = search.toLowerCase().split(/\s+/);
  const rows = all.filter(({ file, entry }) => {
    const text = [file, entry?.name, entry?.kind, entry?.type, entry?.description].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });

  return (
    <nav className="explorer" aria-label="Definitions" onKeyDown={walk}>
      <header>
        <Link href="/" className="grow clip">
          {name}
        </Link>
        <ProblemCounts problems={problems} terse />
        <IconButton icon={Plus} label="New definition" onClick={onCreate} />
      </header>
      <label className="search">
        <Search />
        <input
          ref={box}
          type="search"
          aria-label="Search the definitions"
          placeholder="Search"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        {search === '' && <kbd>{navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl'} K</kbd>}
      </label>
      <div className="scroll tree">
        <TreeFolder key={search} rows={rows} depth={0} current={currentRow} isSearch={search !== ''} />
        {rows.length === 0 && <p className="hint padded">{search ? 'Nothing matches.' : 'No definitions yet.'}</p>}
      </div>
    </nav>
  );
}

/** The arrows go through the search box and the rows. Enter in the box opens the first that was found. */
function walk(event: KeyboardEvent<HTMLElement>): void {
  const { key, currentTarget, target } = event;
  const stops = [...currentTarget.querySelectorAll<HTMLElement>('input, .tree a, summary')].filter((each) =>
    each.checkVisibility(),
  );
  const index = stops.indexOf(target as HTMLElement);
  if (key === 'Enter' && index === 0) currentTarget.querySelector<HTMLElement>('.tree a')?.click();
  if (key !== 'ArrowDown' && key !== 'ArrowUp') return;
  event.preventDefault();
  stops[index + (key === 'ArrowDown' ? 1 : -1)]?.focus();
}
