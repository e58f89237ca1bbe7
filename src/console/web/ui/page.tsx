import type { ReactNode } from 'react';

interface HeaderProps {
  readonly title: ReactNode;
  readonly subtitle?: ReactNode;
  /** Before the title: an icon, or a way back. */
  readonly lead?: ReactNode;
  /** At the right: buttons. */
  readonly children?: ReactNode;
}

export function PageHeader({ title, subtitle, lead, children }: HeaderProps): ReactNode {
  return (
    <header className="page-header">
      {lead}
      <div className="grow">
        <h1>{title}</h1>
        {subtitle && <div className="page-subtitle">{subtitle}</div>}
      </div>
      {children}
    </header>
  );
}

interface LabelledProps {
  readonly label: string;
  readonly hint?: ReactNode;
  /** One control. */
  readonly children: ReactNode;
}

export function Labelled({ label, hint, children }: LabelledProps): ReactNode {
  return (
    <div className="labelled">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p className="hint">{hint}</p>}
    </div>
  );
}

/** Text in which `backticks` mark code, as the schemas' descriptions have it. */
export function Prose({ text }: { readonly text: string }): ReactNode {
  return text.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
