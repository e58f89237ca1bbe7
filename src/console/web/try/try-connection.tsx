import { ChevronRight, LoaderCircle, Play, PlugZap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckResult } from '#host/connections/check.ts';
import type { ConnectionActions } from '../../server/api/try.ts';
import type { ResultOf } from '../../server/api.ts';
import { call, useCall } from '../api.ts';
import { FaultCard } from '../monitor/fault.tsx';
import { useProject } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Badge, Loading, Notice } from '../ui/feedback.tsx';
import { useAction } from '../ui/hooks.ts';
import { Data } from '../ui/snippet.tsx';
import { FieldsForm } from './fields-form.tsx';
import { formTextOf, formValues, useFormText } from './form-text.ts';

/** Logs in with a connection, and calls a service's actions one by one. */
export function TryConnection({ name }: { readonly name: string }): ReactNode {
  const { deployed, environment } = useProject();
  const { result: connection, error } = useCall('connectionActions', { name }, { on: 'project' });
  const login = useAction<CheckResult>();
  if (!connection || error) return <Loading error={error} />;
  return (
    <div className="stack">
      <div className="row">
        <Button
          look="primary"
          icon={login.busy ? LoaderCircle : PlugZap}
          aria-busy={login.busy}
          onClick={() => login.perform(() => call('testConnection', { name }))}
        >
          Test the connection
        </Button>
        <span className="grow" />
        {connection.standIn && <Badge tone="info">Stub</Badge>}
        {deployed && <Badge tone="warning">From {environment}</Badge>}
      </div>
      <Verdict {...login} success={connection.standIn ? 'Its stub answers.' : 'The connection works.'} />
      {connection.actions.length > 0 && <h3>Actions</h3>}
      {connection.actions.map((action) => (
        <TryAction key={action.name} name={name} action={action} />
      ))}
    </div>
  );
}

function TryAction({
  name,
  action,
}: {
  readonly name: string;
  readonly action: ConnectionActions['actions'][number];
}): ReactNode {
  const { input, testWith, writes } = action;
  const [typed, setTyped] = useFormText(`action.${name}.${action.name}`, input, formTextOf(input, testWith));
  const { busy, result, error, perform } = useAction<ResultOf<'testAction'>>();
  return (
    <details className="card fold">
      <summary className="line">
        <ChevronRight className="chevron" />
        <strong className="grow clip">{action.name}</strong>
        <Badge tone={writes ? 'warning' : 'neutral'}>{action.method}</Badge>
      </summary>
      <form
        className="stack"
        aria-label={action.name}
        onSubmit={(event) => {
          event.preventDefault();
          perform(() => call('testAction', { name, action: action.name, values: formValues(input, typed) }));
        }}
      >
        {action.description && <p className="muted">{action.description}</p>}
        <FieldsForm fields={input} typed={typed} misfits={result?.misfits} onChange={setTyped} />
        <div className="row">
          <Button type="submit" icon={busy ? LoaderCircle : Play} aria-busy={busy}>
            Call
          </Button>
          {writes && <span className="hint">This action writes, and the call is a real one.</span>}
        </div>
        <Verdict result={result?.result} error={error} success="The action answered." />
        {result?.result?.status === 'ok' && <Data label="Output" value={result.result.output} />}
      </form>
    </details>
  );
}

interface VerdictProps {
  readonly result?: CheckResult;
  readonly error?: string;
  readonly success: string;
}

function Verdict({ result, error, success }: VerdictProps): ReactNode {
  if (!result) return error && <Notice tone="error">{error}</Notice>;
  if (result.status === 'failed') return <FaultCard fault={result.fault} />;
  return result.status === 'ok' ? <Notice tone="success">{success}</Notice> : <Notice>{result.reason}</Notice>;
}
