import { ArrowRight, LoaderCircle, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Fields } from '#model/fields.ts';
import type { ResultOf } from '../../server/api.ts';
import { call, useCall } from '../api.ts';
import { FaultCard } from '../monitor/fault.tsx';
import { runLink, StatusBadge, Took } from '../monitor/status.tsx';
import { linkWithQuery, useProject } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/confirm.tsx';
import { Loading, Notice } from '../ui/feedback.tsx';
import { useAction } from '../ui/hooks.ts';
import { Data, Snippet } from '../ui/snippet.tsx';
import { FieldsForm } from './fields-form.tsx';
import { formValues, useFormText } from './form-text.ts';

interface Runnable {
  readonly name: string;
  readonly isTask: boolean;
}

/** A form that runs a process or task, and how a caller would do the same. */
export function TryRun(runnable: Runnable): ReactNode {
  const { result, error } = useCall('runForm', { ...runnable, values: {} }, { on: 'project' });
  return result && !error ? <RunForm runnable={runnable} input={result.input} /> : <Loading error={error} />;
}

function RunForm({ runnable, input }: { readonly runnable: Runnable; readonly input: Fields }): ReactNode {
  const { deployed, environment } = useProject();
  const [typed, setTyped] = useFormText(`run.${runnable.name}`, input);
  const [asking, setAsking] = useState(false);
  const request = { ...runnable, values: formValues(input, typed) };
  const calling = useCall('runForm', request, { on: 'project', debounceMs: 100 }).result;
  const { busy, result, error, perform } = useAction<ResultOf<'start'>>();
  const start = async (): Promise<void> => perform(() => call('start', request));
  return (
    <div className="stack">
      <form
        className="stack"
        aria-label="Input"
        onSubmit={(event) => {
          event.preventDefault();
          if (deployed) setAsking(true);
          else void start();
        }}
      >
        {Object.keys(input).length === 0 && <p className="muted">It takes no input.</p>}
        <FieldsForm fields={input} typed={typed} misfits={result?.misfits} onChange={setTyped} />
        <div className="row">
          <Button type="submit" look="primary" icon={busy ? LoaderCircle : Play} aria-busy={busy}>
            {deployed ? `Run on ${environment}` : 'Run'}
          </Button>
          <span className="grow" />
          <Link href={linkWithQuery('/runs', { name: runnable.name })}>Earlier runs</Link>
        </div>
      </form>
      {asking && (
        <Confirm
          title={`Run ${runnable.name} on ${environment}?`}
          verb="Run"
          work={start}
          onClose={() => setAsking(false)}
        >
          This is a real run of what is deployed, with its real connections.
        </Confirm>
      )}
      {error && <Notice tone="error">{error}</Notice>}
      {result?.runId && <Outcome key={result.runId} runId={result.runId} />}
      {calling?.call && (
        <>
          <Snippet label="URL" text={calling.call.url} />
          <Snippet label="curl" text={calling.call.curl} />
        </>
      )}
      {calling && !calling.call && !runnable.isTask && !deployed && (
        <p className="hint">
          It has no URL. Give it <code>access</code> to let others call it.
        </p>
      )}
    </div>
  );
}

function Outcome({ runId }: { readonly runId: string }): ReactNode {
  const { result: run, error } = useCall('outcome', { runId }, { on: 'runs' });
  if (!run) return error && <Notice tone="error">{error}</Notice>;
  return (
    <section className="stack outcome" aria-label="Result">
      <div className="row" role="status">
        <StatusBadge run={run} />
        <span className="muted grow">
          <Took {...run} />
        </span>
        <Link className="row" href={runLink(runId)}>
          Open the run <ArrowRight />
        </Link>
      </div>
      {run.fault && run.status === 'FAILED' && <FaultCard fault={run.fault} />}
      <Data label="Output" value={run.output} />
    </section>
  );
}
