import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { Dialog } from './dialog.tsx';
import { Notice } from './feedback.tsx';
import { useAction } from './hooks.ts';

interface ConfirmProps {
  readonly title: string;
  readonly verb: string;
  readonly look?: 'primary' | 'danger';
  /** What will follow from it. */
  readonly children: ReactNode;
  /** What has to be answered first. */
  readonly fields?: ReactNode;
  work(): Promise<unknown>;
  onClose(): void;
}

/** Asks for confirmation before `work`. It closes on success, and stays open to show an error. */
export function Confirm({ title, verb, look = 'primary', children, fields, work, onClose }: ConfirmProps): ReactNode {
  const { busy, error, perform } = useAction();
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look={look} disabled={busy}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} actions={actions} onSubmit={() => perform(() => work().then(onClose))} onClose={onClose}>
      <p>{children}</p>
      {fields}
      {error && <Notice tone="error">{error}</Notice>}
    </Dialog>
  );
}
