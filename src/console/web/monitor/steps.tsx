import { ChevronRight, Footprints } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { StepGraphNode } from '../../graph/graph.ts';
import { isAfterFailure } from '../../monitor/progress.ts';
import type { RunView } from '../../monitor/run-view.ts';
import type { StepRun } from '../../monitor/step-runs.ts';
import { Button } from '../ui/button.tsx';
import { Badge, Empty } from '../ui/feedback.tsx';
import { formatCount } from '../ui/format.ts';
import { STATUSES, Took } from './status.tsx';
import { StepData } from './step-data.tsx';

/** Of a long history, this many are shown at each end at first. */
const AT_EACH_END = 25;
const MORE = 500;

const LOOKS = {
  RUNNING: STATUSES.RUNNING,
  SUCCEEDED: STATUSES.SUCCESS,
  FAILED: STATUSES.FAILED,
  ABORTED: STATUSES.STOPPED,
};

interface StepsProps {
  readonly run: RunView;
  /** Shows only the executions of this step, with the latest first and open. */
  readonly step: string | undefined;
  onShowAll(): void;
}

/** The steps that the run did, in order. */
export function Steps({ run, step, onShowAll }: StepsProps): ReactNode {
  const nodes = new Map(run.drawn?.graph.nodes.map((node) => [node.id, node]));
  const stepRuns = run.stepRuns
    .filter((stepRun) => !step || stepRun.step === step)
    .map((stepRun, place) => ({ stepRun, place }));
  if (step) stepRuns.reverse();
  const [open, setOpen] = useState(step ? stepRuns.length - 1 : undefined);
  const [head, setHead] = useState(AT_EACH_END);
  const hidden = Math.max(stepRuns.length - head - AT_EACH_END, 0);
  const row = ({ stepRun, place }: (typeof stepRuns)[number]): ReactNode => (
    <li key={place}>
      <StepLine
        stepRun={stepRun}
        node={nodes.get(stepRun.step)}
        number={step && stepRuns.length > 1 ? place + 1 : undefined}
        open={place === open}
        onToggle={() => setOpen(place === open ? undefined : place)}
      />
      {place === open && (
        <StepData
          key={`${stepRun.status} ${stepRun.attempts}`}
          runId={run.runId}
          stepRun={stepRun}
          kind={nodes.get(stepRun.step)?.kind}
        />
      )}
    </li>
  );
  return (
    <>
      {step && (
        <div className="line steps-filter">
          <span className="grow clip muted">
            {nodes.get(step)?.title ?? step}: {formatCount(stepRuns.length, 'time')}
            {stepRuns.length > 1 && ', the latest first'}
          </span>
          <Button look="quiet" onClick={onShowAll}>
            Show all steps
          </Button>
        </div>
      )}
      {stepRuns.length === 0 && (
        <Empty icon={Footprints} title="Nothing is recorded of this step">
          {run.progress[step ?? '']
            ? "It is in a loop over a source, whose iterations are not in the run's history."
            : 'The run has not reached it.'}
        </Empty>
      )}
      <ol className="steps" aria-label="Steps">
        {stepRuns.slice(0, head).map(row)}
        {hidden > 0 && (
          <li className="steps-gap">
            <Button onClick={() => setHead(head + MORE)}>{formatCount(hidden, 'more step')}</Button>
          </li>
        )}
        {stepRuns.slice(head + hidden).map(row)}
      </ol>
    </>
  );
}

interface StepLineProps {
  readonly stepRun: StepRun;
  readonly node: StepGraphNode | undefined;
  /** Which of the step's executions it is. */
  readonly number: number | undefined;
  readonly open: boolean;
  onToggle(): void;
}

function StepLine({ stepRun, node, number, open, onToggle }: StepLineProps): ReactNode {
  const { icon: Icon, tone, label } = LOOKS[stepRun.status];
  // An inlined group has no state, and so no duration, of its own.
  const isUntimed = node?.kind === 'do' && stepRun.endTime === stepRun.startTime;
  return (
    <button type="button" className="line" aria-expanded={open} data-tone={tone} onClick={onToggle}>
      <Icon className="toned" aria-label={label} />
      <span className="node-text">
        <strong>{node?.title ?? stepRun.step}</strong> <small>{node?.detail}</small>
      </span>
      {number && <Badge>#{number.toLocaleString()}</Badge>}
      {isAfterFailure(stepRun.step) && <Badge>On failure</Badge>}
      {stepRun.attempts > 1 && <Badge tone="warning">{stepRun.attempts} attempts</Badge>}
      <span className="muted amount">{!isUntimed && <Took {...stepRun} />}</span>
      <ChevronRight className="chevron" />
    </button>
  );
}
