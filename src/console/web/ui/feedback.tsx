import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'error';

export const TONE_ICONS: Readonly<Record<Tone, LucideIcon>> = {
  neutral: Info,
  info: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  error: CircleAlert,
};

interface Toned {
  readonly tone?: Tone;
  readonly icon?: LucideIcon;
  readonly children?: ReactNode;
}

export function Badge({ tone = 'neutral', icon: Icon, children }: Toned): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

interface NoticeProps extends Toned {
  /** It runs from edge to edge. */
  readonly banner?: boolean;
  readonly actions?: ReactNode;
}

export function Notice({
  tone = 'info',
  icon: Icon = TONE_ICONS[tone],
  banner,
  actions,
  children,
}: NoticeProps): ReactNode {
  return (
    <div className={banner ? 'notice banner' : 'notice'} data-tone={tone} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
      {actions}
    </div>
  );
}

interface EmptyProps extends Omit<Toned, 'tone'> {
  readonly title: string;
  readonly actions?: ReactNode;
}

/** An empty state, which says what to do next. */
export function Empty({ icon: Icon, title, actions, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

/** A spinner while a response is pending, or its error. */
export function Loading({ error }: { readonly error?: string }): ReactNode {
  if (error) return <Empty icon={CircleAlert} title={error} />;
  return (
    <div className="empty loading" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}
