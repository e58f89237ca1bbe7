import type { ReactNode } from 'react';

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
