import type { Element } from 'slimdom';
import { textAt } from '../../elements.ts';
import { assigning, type ConvertedStep, todo } from '../../steps.ts';
import { callProcess } from './calls.ts';
import { parsePath, readPath } from './references.ts';
import type { ProcessScope } from './scope.ts';
import { parametersOf, settingsOf } from './values.ts';

/** A Subprocess or Subtaskflow step. */
export function subprocess(element: Element, scope: ProcessScope): ConvertedStep {
  const reference = { guid: textAt(element, 'subflowGUID'), name: textAt(element, 'subflowPath')?.split('/').at(-1) };
  const settings = settingsOf(parametersOf(element, 'input'), scope);
  const signature = scope.context.find('process', reference)?.offers?.signature;
  const path = parsePath(textAt(element, 'appliesToDataName') ?? '', scope);
  const subject = path && `= ${readPath(path, scope)}`;
  const isLoop = textAt(element, 'runForEach') === 'true';
  const item = scope.fieldFor(element, 'item');

  // The object goes to the input that was given the whole list, or else to the first that was given nothing.
  const free = Object.keys(signature?.input ?? {}).find((name) => !settings.some(([given]) => given === name));
  const isGiven = settings.some(([, value]) => value === subject);
  const filled: [string, unknown][] = subject && free && !isGiven ? [[free, subject], ...settings] : settings;
  const each = filled.map(([name, value]): [string, unknown] => [
    name,
    isLoop && value === subject ? `= $${item}` : value,
  ]);
  const work = callProcess(element, reference, each, scope);
  if (!isLoop) return withState(work, element, scope);
  if (!subject) {
    const reason = 'It runs for each item of a list that it does not name.';
    return { main: todo(scope.context, 'step-not-converted', reason, work.main) };
  }

  // Each of the outputs becomes a list, with an item for each iteration.
  const { into, ...call } = work.main;
  const iteration = scope.fieldFor(element, 'iteration');
  const collects = into !== undefined;
  const loop = {
    forEach: subject,
    as: item.slice('temp.'.length),
    steps: [{ ...call, ...(collects && { into: iteration }) }],
  };
  return { ...work, main: { ...loop, ...(collects && { collect: `= $${iteration}`, into }) } };
}

/** A taskflow finds a subtaskflow's output in the field that is named after the step. */
function withState(work: ConvertedStep, element: Element, scope: ProcessScope): ConvertedStep {
  const title = textAt(element, 'title') ?? '';
  if (scope.process.localName !== 'taskflow' || !scope.find('temp', title) || !scope.isRead('temp', title)) return work;
  const into = scope.fieldFor(element, 'result');
  const state = assigning([[`${scope.write('temp', title).path}.output`, `= $${into}`]]);
  return { main: { ...work.main, into }, after: [...(work.after ?? []), ...state] };
}
