import type { Element } from 'slimdom';
import { all, attribute, first, textAt } from '../../elements.ts';
import { type Branch, type ConvertedStep, goesOn, todo, type WrittenStep } from '../../steps.ts';
import { parsePath, targetOf } from './references.ts';
import type { ProcessScope } from './scope.ts';

/** The steps of the flow that an element's link leads into. */
type Follow = (from: Element | undefined) => WrittenStep[];

/**
 * Converts a step with its boundary events. In Informatica a handler replaces the steps on the success branch, whereas
 * after a `catch` the run continues with the next step. So where both continue, a field records which path was taken.
 */
export function withEvents(
  container: Element,
  step: Element,
  work: ConvertedStep,
  follow: Follow,
  scope: ProcessScope,
): WrittenStep[] {
  const events = first(container, 'events')?.children ?? [];
  const catches = all(container, 'events/catch');
  const warning = catches.find((each) => attribute(each, 'name') === 'warning');
  const error = catches.find((each) => each !== warning);
  const normal = follow(container);
  const warned = warningBranch(warning, step, work, follow, scope);
  const after = [...(work.after ?? [])];
  const success = [...after, ...onward(warned, normal)];
  const before = [
    ...(work.before ?? []),
    ...events.flatMap((event) => (event === warning || event === error ? [] : interruption(event, follow, scope))),
  ];
  // A fault that suspends the run becomes an uncaught fault: the run fails there, and `resume` continues from there.
  if (!error || first(error, 'suspend')) return [...before, work.main, ...success];

  const target = faultTarget(error, scope);
  const own = scope.fieldFor(step, 'fault');
  const recorded = work.onFault?.(target ?? own) ?? [];
  // An ignored error continues like a success.
  const isIgnored = !first(error, 'link');
  const handler = [...recorded, ...follow(error)];
  const into = target ?? (recorded.length > 0 ? own : undefined);
  const caught = (steps: WrittenStep[]): WrittenStep => ({
    ...(work.main.catch ? { do: [work.main] } : work.main),
    catch: [{ fault: into || steps.length > 0 ? undefined : '*', into, steps: steps.length > 0 ? steps : undefined }],
  });
  const skipped = isIgnored ? after : success;
  if ((skipped.length === 0 && !warned) || !goesOn(handler)) return [...before, caught(handler), ...success];

  const failed = scope.fieldFor(step, 'failed', { type: 'boolean', default: false });
  return [
    ...before,
    ...(scope.jumpedTo.size > 0 ? [{ assign: { [failed]: false } }] : []),
    caught([...handler, { assign: { [failed]: true } }]),
    ...(skipped.length > 0 ? [{ decide: [{ when: `not($${failed})`, steps: skipped }] }] : []),
    ...(isIgnored ? onward(warned && { ...warned, when: `not($${failed}) and ${warned.when}` }, normal) : []),
  ];
}

/** Where the original puts the fault, if anything reads it there. */
function faultTarget(event: Element, scope: ProcessScope): string | undefined {
  const written = attribute(event, 'faultField') ?? 'faultInfo';
  const path = parsePath(written, scope) ?? { group: 'output', name: written, rest: '' };
  return scope.wanted(path.group, path.name) && targetOf(path, scope);
}

/** Undefined if a warning continues like a success. */
function warningBranch(
  event: Element | undefined,
  step: Element,
  work: ConvertedStep,
  follow: Follow,
  scope: ProcessScope,
): Branch | undefined {
  const suspends = first(event, 'suspend');
  const when = suspends || first(event, 'link') ? work.warned?.() : undefined;
  if (!when) return undefined;
  if (!suspends) return { when, steps: follow(event) };
  const title = textAt(step, 'title') ?? 'A task';
  scope.context.gap('suspend-on-warning', `A warning of "${title}" suspended the run.`);
  return { when, steps: [{ throw: { code: 'Task.Warning', reason: `${title} ended with a warning.` } }] };
}

/** The steps of a warning if there was one, and else the `normal` ones. */
function onward(warned: Branch | undefined, normal: WrittenStep[]): WrittenStep[] {
  if (!warned) return normal;
  const rejoins = normal.length > 0 && goesOn(warned.steps ?? []);
  return rejoins ? [{ decide: [warned, { otherwise: normal }] }] : [{ decide: [warned] }, ...normal];
}

/**
 * A message, a timer or a second kind of fault that interrupts the step. Its steps are kept, in an unreachable branch.
 */
function interruption(event: Element, follow: Follow, scope: ProcessScope): WrittenStep[] {
  const what = `The ${event.localName} event ${attribute(event, 'refer') ?? attribute(event, 'name') ?? ''}`.trim();
  const marker = todo(
    scope.context,
    'message-event',
    `${what} could arrive during the next step. Now nothing takes it.`,
  );
  return [{ decide: [{ when: 'false()', steps: [marker, ...follow(event)] }] }];
}
