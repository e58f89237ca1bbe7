import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { IconButton } from './button.tsx';

interface DialogProps {
  readonly title: string;
  readonly wide?: boolean;
  /** Its buttons. One of type `submit` calls `onSubmit`, as Enter does. */
  readonly actions?: ReactNode;
  readonly children: ReactNode;
  onSubmit?(): void;
  onClose(): void;
}

/** A modal that is open while it is rendered. It focuses its first field, and closes on Escape. */
export function Dialog({ title, wide, actions, children, onSubmit, onClose }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input:not([type=radio]), textarea, [type=submit]')?.focus();
    return () => {
      if (document.activeElement === document.body) opener?.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} className={wide ? 'dialog wide' : 'dialog'} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <header>
          <h2 className="grow">{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack">{children}</div>
        {actions && <footer>{actions}</footer>}
      </form>
    </dialog>
  );
}
