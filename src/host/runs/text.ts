import { describeReport } from '#mappings/task/report/report.ts';
import type { Fault } from '#model/fault.ts';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { isObject, type Json } from '#model/json.ts';
import { LOCAL } from '#model/resources.ts';
import { plural } from '#model/words.ts';
import { formatLine } from '../local/log.ts';
import { columns, formatDuration, printable } from '../terminal.ts';
import type { RunDetails, RunReport, RunStepReport, StepLocation } from './report.ts';

/** Of a long history, the text shows this many steps at each end. `--json` has them all. */
const STEPS_AT_EACH_END = 50;

const STEP_STATUS = { RUNNING: 'running', SUCCEEDED: 'done', FAILED: 'failed', ABORTED: 'aborted' } as const;

export function listText(runs: readonly RunReport[]): string {
  const rows = runs.map((run) => [
    run.runId,
    run.name,
    statusText(run),
    moment(run.startTime),
    formatDuration(run),
    run.user ?? run.startedBy,
    run.fault?.code ?? '',
  ]);
  return columns([['RUN', 'NAME', 'STATUS', 'STARTED (UTC)', 'TOOK', 'BY', 'FAULT'], ...rows]);
}

export function outcomeText(run: RunReport): string {
  return paragraphs(headline(run), ...ending(run));
}

export function detailsText(run: RunDetails): string {
  const by = [run.startedBy, run.parent, run.user && `as ${run.user}`].filter(Boolean).join(' ');
  const resumed = run.resumes > 0 ? ` Resumed ${plural(run.resumes, 'time')}.` : '';
  return paragraphs(
    `${headline(run)}\nStarted ${moment(run.startTime)} UTC by ${by}.${resumed}`,
    section('Input', jsonText(run.input)),
    section('Steps', stepsText(run.steps)),
    section('Steps of onFailure', stepsText(run.onFailureSteps)),
    ...run.tasks.map(describeReport),
    section('Log', run.log.map((line) => `${moment(line.time)}  ${formatLine(line)}`).join('\n')),
    ...ending(run),
    run.consoleUrl ?? '',
  );
}

function statusText({ status, queued }: RunReport): string {
  return queued ? `${status} (queued)` : status;
}

function headline(run: RunReport): string {
  return `${run.name}: ${statusText(run)}${run.endTime ? ` after ${formatDuration(run)}` : ''} (run ${run.runId})`;
}

function ending({ runId, environment, output, fault, onFailureFault, resumable }: RunReport): string[] {
  return [
    section('Output', jsonText(output)),
    fault ? faultText(fault) : '',
    onFailureFault ? section('Its onFailure steps failed too', faultText(onFailureFault)) : '',
    resumable ? resumeHint(environment === LOCAL ? runId : `${runId} --env ${environment}`, fault) : '',
  ];
}

/** Only a thrown fault has a status. If a subprocess threw it, a resume may still succeed. */
function resumeHint(args: string, fault: RunReport['fault']): string {
  const hint = `To go on from that step: stepgate resume ${args}`;
  return fault?.status === undefined ? hint : `${hint}\nIf that step is a throw, it only throws again.`;
}

function faultText(fault: Fault & StepLocation): string {
  const heading = [placeText(fault), fault.code, fault.step && `in step "${fault.step}"`].filter(Boolean).join('  ');
  return `${heading}\n${indent([fault.reason, jsonText(fault.detail)].filter(Boolean).join('\n'))}`;
}

function stepsText(steps: readonly RunStepReport[]): string {
  const rows = steps.map((step) => [
    step.startTime.slice(11, 23),
    step.name,
    STEP_STATUS[step.status],
    formatDuration(step),
    placeText(step),
    [
      step.attempts > 1 && `${step.attempts} attempts`,
      step.fault?.code.replace(ITERATION_FAILED, 'an iteration failed'),
    ]
      .filter(Boolean)
      .join(', '),
  ]);
  const hidden = rows.length - 2 * STEPS_AT_EACH_END;
  if (hidden > 1) rows.splice(STEPS_AT_EACH_END, hidden, ['…', `${hidden} more steps`]);
  return columns(rows);
}

function placeText({ file, line }: StepLocation): string {
  return file === undefined ? '' : `${file}:${line}`;
}

function moment(time: string): string {
  return time.slice(0, 19).replace('T', ' ');
}

function jsonText(value: Json): string {
  return value === null || (isObject(value) && Object.keys(value).length === 0) ? '' : JSON.stringify(value, null, 2);
}

function section(title: string, body: string): string {
  return body && `${title}\n${indent(body)}`;
}

function indent(text: string): string {
  return text.replace(/^/gm, '  ');
}

function paragraphs(...parts: readonly string[]): string {
  return printable(parts.filter(Boolean).join('\n\n'));
}
