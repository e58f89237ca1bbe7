import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RunView } from '../../monitor/run-view.ts';
import { Notice } from '../ui/feedback.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { CopyButton, Data } from '../ui/snippet.tsx';
import { FaultCard } from './fault.tsx';
import { runLink, StatusBadge, starter, Took } from './status.tsx';
import { TaskReports } from './task-reports.tsx';

export function Summary({ run }: { readonly run: RunView }): ReactNode {
  const { status, fault, onFailureFault, mode } = run;
  const hasNoHistory = run.kind !== 'task' && run.stepRuns.length === 0 && status !== 'RUNNING';
  return (
    <div className="stack padded">
      {fault && status === 'FAILED' && <FaultCard fault={fault} places={run.places} />}
      {run.queued && status === 'RUNNING' && (
        <Notice>This run is queued. It starts when an earlier run of {run.name} ends.</Notice>
      )}
      {fault && status === 'STOPPED' && <Notice tone="neutral">{fault.reason}</Notice>}
      {onFailureFault && <FaultCard fault={onFailureFault} places={run.onFailurePlaces} lead="onFailure failed too:" />}
      <dl className="facts">
        <dt>Run</dt>
        <dd className="row">
          <code className="clip">{run.runId}</code>
          <CopyButton text={run.runId} label="the run's id" />
        </dd>
        <dt>Started</dt>
        <dd title={run.startTime}>{formatDateTime(run.startTime)}</dd>
        <dt>{run.endTime ? 'Took' : 'Running for'}</dt>
        <dd>
          <Took {...run} />
          {run.resumes > 0 && `, resumed ${formatCount(run.resumes, 'time')}`}
        </dd>
        <dt>Started by</dt>
        <dd>{run.parent ? <Link href={runLink(run.parent)}>{starter(run)}</Link> : starter(run)}</dd>
        <dt>Mode</dt>
        <dd>{mode === 'STANDARD' ? 'Standard' : `Express${status === 'FAILED' ? ', which cannot be resumed' : ''}`}</dd>
      </dl>
      {hasNoHistory && (
        <Notice tone="neutral">
          {run.consoleUrl && mode === 'EXPRESS'
            ? 'AWS keeps the input and steps of an Express run in CloudWatch Logs. The AWS console shows them.'
            : 'No steps are recorded for this run.'}
        </Notice>
      )}
      <Data label="Input" value={run.input} />
      <Data label="Output" value={run.output} />
      <TaskReports reports={run.tasks} />
      <Children run={run} />
    </div>
  );
}

function Children({ run: { children, childCount } }: { readonly run: RunView }): ReactNode {
  if (childCount === 0) return null;
  return (
    <section className="snippet" aria-label="Subprocesses">
      <header>
        <span className="grow">Runs that it started</span>
        {childCount > children.length && `the last ${children.length} of ${childCount.toLocaleString()}`}
      </header>
      {children.map((child) => (
        <Link key={child.runId} className="line" href={runLink(child.runId)}>
          <span className="grow clip">{child.name}</span>
          <span className="muted">
            <Took {...child} />
          </span>
          <StatusBadge run={child} />
        </Link>
      ))}
    </section>
  );
}
