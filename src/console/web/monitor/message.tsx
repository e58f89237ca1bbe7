import { Inbox } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ReceivableMessage, RunView } from '../../monitor/run-view.ts';
import type { ResultOf } from '../../server/api.ts';
import { call } from '../api.ts';
import { FieldsForm } from '../try/fields-form.tsx';
import { type FormText, formValues } from '../try/form-text.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/feedback.tsx';
import { useAction } from '../ui/hooks.ts';

/** A banner for each `receive` that the run is waiting at. */
export function AwaitedMessages({ run }: { readonly run: RunView }): ReactNode {
  const [open, setOpen] = useState<ReceivableMessage>();
  return (
    <>
      {run.messages
        .filter(({ awaited }) => awaited)
        .map((message) => (
          <Notice
            key={message.name}
            icon={Inbox}
            banner
            actions={
              <Button look="primary" onClick={() => setOpen(message)}>
                Answer
              </Button>
            }
          >
            This run is waiting for the message <strong>{message.name}</strong>.
          </Notice>
        ))}
      {open && <MessageDialog runId={run.runId} message={open} onClose={() => setOpen(undefined)} />}
    </>
  );
}

interface MessageDialogProps {
  readonly runId: string;
  readonly message: ReceivableMessage;
  onClose(): void;
}

function MessageDialog({ runId, message: { name, input }, onClose }: MessageDialogProps): ReactNode {
  const [typed, setTyped] = useState<FormText>({});
  const { busy, result, error, perform } = useAction<ResultOf<'sendMessage'>>();
  const send = async (): Promise<ResultOf<'sendMessage'>> => {
    const sent = await call('sendMessage', { runId, name, values: formValues(input, typed) });
    if (sent.misfits.length === 0) onClose();
    return sent;
  };
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={busy}>
        Send
      </Button>
    </>
  );
  return (
    <Dialog title={`Send ${name}`} actions={actions} onSubmit={() => perform(send)} onClose={onClose}>
      {Object.keys(input).length === 0 && <p className="muted">This message has no fields.</p>}
      <FieldsForm fields={input} typed={typed} misfits={result?.misfits} onChange={setTyped} />
      {error && <Notice tone="error">{error}</Notice>}
    </Dialog>
  );
}
