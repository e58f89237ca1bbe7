import { CircleStop, ExternalLink, FlaskConical, Pencil, StepForward } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { OutcomeChoice } from '#platform/journal.ts';
import type { RunView } from '../../monitor/run-view.ts';
import { call } from '../api.ts';
import { definitionLink, useProject } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/confirm.tsx';
import { SaveAsTest } from './save-as-test.tsx';

export function RunActions({ run }: { readonly run: RunView }): ReactNode {
  const { deployed, environment } = useProject();
  const [open, setOpen] = useState<'resume' | 'stop' | 'test'>();
  const { runId, status, drawn } = run;
  const onClose = (): void => setOpen(undefined);
  const where = deployed ? ` on ${environment}` : '';
  return (
    <>
      {run.consoleUrl && (
        <a className="button" href={run.consoleUrl} target="_blank" rel="noreferrer">
          <ExternalLink /> AWS console
        </a>
      )}
      {drawn && (
        <Link className="button" href={definitionLink(drawn)}>
          <Pencil /> Open in Design
        </Link>
      )}
      {(status === 'SUCCESS' || status === 'FAILED') && (
        <Button icon={FlaskConical} onClick={() => setOpen('test')}>
          Save as a test
        </Button>
      )}
      {status === 'RUNNING' && run.mode === 'STANDARD' && (
        <Button icon={CircleStop} look="danger" onClick={() => setOpen('stop')}>
          Stop
        </Button>
      )}
      {run.resumable && (
        <Button icon={StepForward} look="primary" onClick={() => setOpen('resume')}>
          Resume
        </Button>
      )}
      {open === 'test' && <SaveAsTest runId={runId} onClose={onClose} />}
      {open === 'stop' && (
        <Confirm
          title={`Stop this run${where}?`}
          verb="Stop"
          look="danger"
          work={() => call('stop', { runId })}
          onClose={onClose}
        >
          It cannot be resumed afterwards. The subprocesses that it waits for stop too, and finished steps are not
          undone.
        </Confirm>
      )}
      {open === 'resume' && <Resume run={run} title={`Resume this run${where}?`} onClose={onClose} />}
    </>
  );
}

interface ResumeProps {
  readonly run: RunView;
  readonly title: string;
  onClose(): void;
}

const CHOICES: readonly (readonly [OutcomeChoice, string])[] = [
  ['skip', 'It was done: skip it'],
  ['repeat', 'It was not done: repeat it'],
];

function Resume({ run: { runId, unknownOutcomes }, title, onClose }: ResumeProps): ReactNode {
  const [choices, setChoices] = useState<Record<string, OutcomeChoice>>({});
  const fields = unknownOutcomes.map(({ step, doubt, choice }, index) => (
    <fieldset key={index} className="unknown-outcome">
      <legend>The outcome of {step} is unknown</legend>
      <p>{doubt}</p>
      {CHOICES.map(([each, label]) => (
        <label key={each}>
          <input
            type="radio"
            name={`outcome-${index}`}
            required
            checked={(choices[step] ?? choice) === each}
            onChange={() => setChoices({ ...choices, [step]: each })}
          />
          {label}
        </label>
      ))}
    </fieldset>
  ));
  return (
    <Confirm
      title={title}
      verb="Resume"
      fields={fields}
      work={() => call('resume', { runId, choices })}
      onClose={onClose}
    >
      It continues from the step that failed, and repeats no finished step. A corrected connection, secret or mapping
      takes effect. A corrected process needs a new run.
    </Confirm>
  );
}
