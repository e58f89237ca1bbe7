import { type ReactNode, useState } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { KindIcon } from '../ui/icons.tsx';
import { Prose } from '../ui/page.tsx';
import type { StepChoice } from './step-kinds.ts';

interface StepPickerProps {
  readonly kinds: readonly StepChoice[];
  onPick(kind: StepChoice): void;
  onClose(): void;
}

export function StepPicker({ kinds, onPick, onClose }: StepPickerProps): ReactNode {
  const [search, setSearch] = useState('');
  const holds = (text: string): boolean => text.toLowerCase().includes(search.trim().toLowerCase());
  const byName = kinds.filter(({ key, title }) => holds(`${key} ${title}`));
  const found = [...new Set([...byName, ...kinds.filter(({ description }) => holds(description))])];
  return (
    <Dialog title="Add a step" wide onClose={onClose} onSubmit={() => found[0] && onPick(found[0])}>
      <input
        type="search"
        aria-label="Find a kind of step"
        placeholder="Find a kind of step, and press Enter"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <div className="choices">
        {found.map((kind, index) => (
          <button
            key={kind.key}
            type="button"
            className="choice"
            data-current={search !== '' && index === 0}
            onClick={() => onPick(kind)}
          >
            <KindIcon kind={kind.key} tile />
            <span>
              <strong>{kind.title}</strong>
              <small>
                <Prose text={kind.description.replace(/^(.{20,}?)(:|, or) .*/, '$1.')} />
              </small>
            </span>
          </button>
        ))}
      </div>
      {found.length === 0 && <p className="muted">No kind of step matches.</p>}
    </Dialog>
  );
}
