import { ArrowLeft, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMemo } from 'react';
import { Link, useParams } from 'wouter';
import type { StepGraph } from '../../graph/graph.ts';
import type { StepProgress } from '../../monitor/progress.ts';
import type { RunView } from '../../monitor/run-view.ts';
import { useCall } from '../api.ts';
import { Diagram } from '../diagram/diagram.tsx';
import type { Marks } from '../diagram/trace.ts';
import { useQuery } from '../shell/project.ts';
import type { Tone } from '../ui/feedback.tsx';
import { Empty, Loading, Notice } from '../ui/feedback.tsx';
import { formatCount, formatDateTime, formatTime } from '../ui/format.ts';
import { PageHeader } from '../ui/page.tsx';
import { Split } from '../ui/split.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { AwaitedMessages } from './message.tsx';
import { RunActions } from './run-actions.tsx';
import { StatusBadge } from './status.tsx';
import { Steps } from './steps.tsx';
import { Summary } from './summary.tsx';

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  return <FollowedRun key={id} runId={id} />;
}

function FollowedRun({ runId }: { readonly runId: string }): ReactNode {
  const pulse = useCall('runPulse', { runId }, { on: 'runs' });
  const { stamp, moving } = pulse.result ?? {};
  const { result: run, error } = useCall('run', stamp ? { runId, stamp } : undefined, {
    on: moving ? 'runs' : 'project',
  });
  return (
    <main className="page run-body">
      <PageHeader
        lead={
          <Link className="icon-button" href="/runs" aria-label="All runs" title="All runs">
            <ArrowLeft />
          </Link>
        }
        title={
          <>
            <span className="clip">{run?.name ?? 'Run'}</span> {run && <StatusBadge run={run} />}
          </>
        }
        subtitle={run ? formatDateTime(run.startTime) : runId}
      >
        {run && <RunActions run={run} />}
      </PageHeader>
      {run && (pulse.error ?? error) && (
        <Notice tone="error" banner>
          {pulse.error ?? error}
        </Notice>
      )}
      {run ? <RunBody run={run} /> : <Loading error={pulse.error ?? error} />}
    </main>
  );
}

function RunBody({ run }: { readonly run: RunView }): ReactNode {
  const [{ step, tab = 'summary' }, change] = useQuery();
  // Each response has a new graph object, but only a changed graph needs a new layout.
  const drawing = JSON.stringify(run.drawn?.graph ?? null);
  const graph = useMemo((): StepGraph | null => JSON.parse(drawing), [drawing]);
  const marks = useMemo(() => marksOf(run.progress), [run.progress]);
  const hasSteps = run.stepRuns.length > 0;
  const failed = run.places.find(({ kind }) => kind === run.drawn?.kind)?.step;
  const select = (id: string | undefined): void => {
    const isStep = id !== undefined && !id.startsWith('$');
    change({ step: isStep ? id : undefined, ...(id && { tab: isStep && hasSteps ? 'steps' : undefined }) });
  };
  const tabs = [
    { id: 'summary', label: 'Summary' },
    ...(hasSteps ? [{ id: 'steps', label: 'Steps' }] : []),
    ...(run.logCount > 0 ? [{ id: 'log', label: 'Log' }] : []),
  ];
  const side = (
    <>
      <Tabs label="The run" tabs={tabs} current={tab} onChange={(id) => change({ tab: id })} />
      <div className="scroll" role="tabpanel">
        {tab === 'steps' ? (
          <Steps key={step} run={run} step={step} onShowAll={() => select(undefined)} />
        ) : tab === 'log' ? (
          <RunLog run={run} />
        ) : (
          <Summary run={run} />
        )}
      </div>
    </>
  );
  return (
    <>
      <AwaitedMessages run={run} />
      {run.changed && graph && (
        <Notice tone="warning" banner>
          {run.name} has been changed since this run began. The diagram and the lines are as they are now.
        </Notice>
      )}
      <Split name="run" side={side}>
        {graph ? (
          <Diagram graph={graph} marks={marks} trace selected={step ?? failed} onSelect={select} />
        ) : (
          <Empty icon={Workflow} title="There is no diagram">
            {run.kind === 'task'
              ? 'This task has no mapping in the project.'
              : `${run.name} is no longer in the project.`}
          </Empty>
        )}
      </Split>
    </>
  );
}

function RunLog({ run: { log, logCount } }: { readonly run: RunView }): ReactNode {
  return (
    <ol className="log padded">
      {logCount > log.length && (
        <li className="hint">
          The last {log.length} of {logCount.toLocaleString()} lines. <code>stepgate runs RUN_ID</code> prints all.
        </li>
      )}
      {log.map(({ time, level, message, fields }, index) => (
        <li key={index} data-level={level}>
          <time className="muted">{formatTime(time)}</time>
          <pre>
            {message} {Object.keys(fields).length > 0 && <span className="muted">{JSON.stringify(fields)}</span>}
          </pre>
        </li>
      ))}
    </ol>
  );
}

const TONES: Readonly<Record<StepProgress['outcome'], Tone>> = {
  done: 'success',
  going: 'info',
  failed: 'error',
  caught: 'warning',
  stopped: 'neutral',
  unrecorded: 'neutral',
};

function marksOf(progress: Readonly<Record<string, StepProgress>>): Marks {
  return new Map(
    Object.entries(progress).map(([id, each]) => [
      id,
      { tone: TONES[each.outcome], note: noteOf(each), times: each.times },
    ]),
  );
}

function noteOf({ outcome, rows, times, retries }: StepProgress): string {
  if (outcome === 'unrecorded') return 'not recorded';
  if (outcome === 'stopped') return 'interrupted';
  if (rows !== undefined) return formatCount(rows, 'row');
  const notes = [times > 1 && `${times.toLocaleString()}×`, retries > 0 && formatCount(retries, 'retry', 'retries')];
  return notes.filter(Boolean).join(', ');
}
