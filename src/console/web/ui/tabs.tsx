import type { KeyboardEvent, ReactNode } from 'react';

interface Tab {
  readonly id: string;
  readonly label: ReactNode;
}

interface TabsProps {
  readonly label: string;
  readonly tabs: readonly Tab[];
  readonly current: string;
  onChange(id: string): void;
}

const STEPS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ label, tabs, current, onChange }: TabsProps): ReactNode {
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent): void => {
    const step = STEPS[key];
    if (!step) return;
    const index = (tabs.findIndex(({ id }) => id === current) + step + tabs.length) % tabs.length;
    (currentTarget.children[index] as HTMLElement).focus();
    onChange(tabs[index]?.id ?? current);
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, label }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
