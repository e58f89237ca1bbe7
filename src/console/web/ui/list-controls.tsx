import { ChevronRight, ChevronsLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';

interface PagerProps {
  /** What this page comes after. Absent on the first page. */
  readonly before: string | undefined;
  /** The last of this page, if more follow it. */
  readonly next: string | undefined;
  onChange(before: string | undefined): void;
}

/** Pages through a list that is newest first. */
export function Pager({ before, next, onChange }: PagerProps): ReactNode {
  if (!before && !next) return null;
  return (
    <nav className="pager" aria-label="Pages">
      <Button icon={ChevronsLeft} disabled={!before} onClick={() => onChange(undefined)}>
        Newest
      </Button>
      <Button disabled={!next} onClick={() => onChange(next)}>
        Older <ChevronRight />
      </Button>
    </nav>
  );
}

interface SearchBoxProps {
  readonly label: string;
  readonly text: string;
  onChange(text: string): void;
}

export function SearchBox({ label, text, onChange }: SearchBoxProps): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
