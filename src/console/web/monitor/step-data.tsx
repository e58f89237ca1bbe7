import type { ReactNode } from 'react';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { isObject, type Json } from '#model/json.ts';
import type { StepRun } from '../../monitor/step-runs.ts';
import { useCall } from '../api.ts';
import { Loading, Notice } from '../ui/feedback.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Data } from '../ui/snippet.tsx';
import { FaultCard } from './fault.tsx';

/** Keys that the compiler adds to every payload. */
const PLUMBING = ['runId', 'step', 'token', 'visit', 'timeoutSeconds', 'action'];
/** Kinds of step that send nothing but a formula to evaluate. */
const INWARD = ['assign', 'decide', 'forEach', 'parallel', 'do', 'jump', 'wait', 'throw', 'rethrow', 'end'];
/** A machine's variable `temp_total` is the field `temp.total`. */
const FIELD = /^(temp|output|state)_/;

interface StepDataProps {
  readonly runId: string;
  readonly stepRun: StepRun;
  readonly kind: string | undefined;
}

/** What a step sent, received and set. It is fetched when it is opened. */
export function StepData({ runId, stepRun, kind = '' }: StepDataProps): ReactNode {
  const { result, error } = useCall('runVisits', { runId, visits: [...stepRun.visits] });
  const [work, last] = result ?? [];
  if (!work) return <Loading error={error} />;
  const fault = stepRun.status === 'FAILED' ? work.fault : undefined;
  const variables = [work.assigned, last?.assigned].flatMap((each) => (isObject(each) ? Object.entries(each) : []));
  const fields = variables.flatMap(([name, value]) => (FIELD.test(name) ? [[name.replace('_', '.'), value]] : []));
  return (
    <div className="stack step-data">
      {fault?.code === ITERATION_FAILED ? (
        <Notice tone="error">An iteration failed.</Notice>
      ) : (
        fault && <FaultCard fault={fault} />
      )}
      {!INWARD.includes(kind) && (
        <>
          <Data label="Input" value={inputOf(work.sent)} />
          <Data label="Output" value={work.received} />
        </>
      )}
      <Data label="Fields set here and by neighbouring steps" value={Object.fromEntries(fields)} />
      <p className="hint" title={stepRun.startTime}>
        {formatDateTime(stepRun.startTime)}, in the state “{work.name}”
      </p>
    </div>
  );
}

function inputOf(sent: Json | undefined): Json | undefined {
  if (!isObject(sent)) return sent;
  if (isObject(sent.with)) return sent.with;
  return Object.fromEntries(Object.entries(sent).filter(([key]) => !PLUMBING.includes(key)));
}
