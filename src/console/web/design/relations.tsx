import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DefinitionEntry } from '../../server/outline.ts';
import { definitionLink, isSame, useProject } from '../shell/project.ts';
import { DefinitionIcon } from '../ui/icons.tsx';

/** What uses a definition, and what it uses. */
export function Relations({ of }: { readonly of: DefinitionEntry }): ReactNode {
  const { definitions } = useProject();
  const users = definitions.filter((each) => of.usedBy.some((user) => isSame(user, each)));
  const used = definitions.filter(({ usedBy }) => usedBy.some((user) => isSame(user, of)));
  const groups = Object.entries({ 'Used by': users, Uses: used }).filter(([, entries]) => entries.length > 0);
  if (groups.length === 0) return undefined;
  return (
    <div className="relations">
      {groups.map(([label, entries]) => (
        <nav key={label} aria-label={label}>
          <span className="muted">{label}</span>
          {entries.map((entry) => (
            <Link
              key={`${entry.file} ${entry.line}`}
              href={definitionLink(entry)}
              title={`${entry.kind} ${entry.name}`}
            >
              <DefinitionIcon of={entry} />
              <span className="clip">{entry.name}</span>
            </Link>
          ))}
        </nav>
      ))}
    </div>
  );
}
