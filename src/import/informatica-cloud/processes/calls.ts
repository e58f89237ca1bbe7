import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import type { ImportContext, Members, Signature } from '../../asset.ts';
import type { Cause } from '../../causes.ts';
import { all, attribute, textAt } from '../../elements.ts';
import { assigning, type ConvertedStep, todo, type WrittenStep } from '../../steps.ts';
import { mapOf } from '../../written.ts';
import { dataAccess } from './data-access.ts';
import { keyOf } from './declarations.ts';
import { notification, sendEmail } from './mail.ts';
import { membersOf, parsePath, targetOf } from './references.ts';
import type { ProcessScope } from './scope.ts';
import { cloudTask, dataTask } from './tasks.ts';
import { parametersOf, settingsOf } from './values.ts';

type Parameters = ReadonlyMap<string, Element>;

const CONVERTED: Readonly<
  Record<string, (element: Element, parameters: Parameters, scope: ProcessScope) => ConvertedStep>
> = {
  ICSExecuteDataTask: dataTask,
  ICSExecuteTask: cloudTask,
  emailNotificationService: notification,
};

/** Informatica's own services that have no counterpart. Any other name without a colon is a process's. */
const BUILT_IN: readonly (readonly [RegExp, Cause, string])[] = [
  [/^exec(Multi)?SQL$/, 'data-access-service', 'It ran SQL that is not one fixed statement for one data source.'],
  [/FileWatchTask/, 'system-service', 'It waited for a file listener. A file trigger can start the run instead.'],
  [/IngestionTask/, 'system-service', 'It ran a file ingestion task. A task of the type COPY can do the same.'],
  [/^value-not-set$|^$/, 'system-service', 'The step was never set up.'],
  [/^jms\w+Service$/, 'system-service', 'It used a JMS queue. Between processes, `publish` does the same.'],
  [/^(ICS|DI)Execute|^AS(En|De)crypt$/, 'system-service', 'It called a system service.'],
];

/** A Service step: a connection's action, another process, or one of Informatica's own services. */
export function service(element: Element, scope: ProcessScope): ConvertedStep {
  const name = textAt(element, 'serviceName') ?? '';
  const guid = textAt(element, 'serviceGUID');
  const parameters = parametersOf(element, 'serviceInput');
  const convert = own(CONVERTED, name);
  if (convert) return convert(element, parameters, scope);
  const request = scope.sqlRequests.get(element);
  if (request) return dataAccess(element, request, scope);
  const settings = settingsOf(parameters, scope);
  if (/^(avShellService|ICSExecuteCommandTask)$/.test(name))
    return unknownWork(shellCommand(name, settings, scope.context), scope);
  const original = { service: name, with: mapOf(settings) };
  const colon = name.indexOf(':');
  if (colon < 0) {
    const [, cause, reason = ''] = BUILT_IN.find(([pattern]) => pattern.test(name)) ?? [];
    if (!cause || scope.context.find('process', { name })) return callProcess(element, { guid, name }, settings, scope);
    return unknownWork(todo(scope.context, cause, reason, original), scope);
  }
  const [connectionName, action] = [name.slice(0, colon), name.slice(colon + 1)];
  if (action === 'sendEmailService') return sendEmail(element, parameters, scope);
  const connection = scope.context.need('connection', { guid, name: connectionName });
  if (typeof connection === 'string') return unknownWork({ todo: connection, original }, scope);
  const signature = named(connection.offers?.actions ?? {}, action);
  if (signature) return invoke(element, { call: `${connection.name}.${signature.name}` }, signature, settings, scope);
  const reason = `The connection "${connectionName}" has no action "${action}".`;
  return unknownWork(todo(scope.context, 'unknown-action', reason, original), scope);
}

export function callProcess(
  element: Element,
  reference: { guid: string | undefined; name: string | undefined },
  settings: readonly [string, unknown][],
  scope: ProcessScope,
): ConvertedStep {
  const process = scope.context.need('process', reference);
  const signature = typeof process === 'string' ? undefined : process.offers?.signature;
  if (typeof process === 'string' || !signature) {
    return unknownWork({ todo: process, original: { process: reference.name, with: mapOf(settings) } }, scope);
  }
  if (element.localName === 'service' && signature.repliesEarly) {
    scope.context.remark('changed-timing', `It waits for ${process.name} to end, and not only for its milestone.`);
  }
  return invoke(element, { process: process.name }, signature, settings, scope);
}

function invoke(
  element: Element,
  head: WrittenStep,
  signature: Signature,
  settings: readonly [string, unknown][],
  scope: ProcessScope,
): ConvertedStep {
  const result = scope.fieldFor(element, 'result', signature.steps && { type: 'object' });
  const results = scope.results(element, namesOf(signature.output));
  const mapped = mappedOutputs(element, signature, result, scope);
  const [into, after] = [mapped.length > 0 ? result : results.into, [...results.after, ...mapped]];
  const given = settings.map(([name, value]) => [named(signature.input, name)?.name ?? name, value] as const);
  const [only, ...more] = signature.steps?.(Object.fromEntries(given), result, scope.context) ?? [];
  if (only)
    return { main: more.length > 0 ? { do: [only, ...more] } : { ...only, ...(only.todo ? { into } : {}) }, after };
  return { main: { ...head, with: mapOf(given), into }, after };
}

/** A step may also say which fields its results go to. A taskflow's lists every result, whether it is read or not. */
function mappedOutputs(
  element: Element,
  { name, output }: Signature,
  result: string,
  scope: ProcessScope,
): WrittenStep[] {
  const pairs: [string, string][] = [];
  const unknown: WrittenStep[] = [];
  for (const operation of [...all(element, 'serviceOutput/operation'), ...all(element, 'output/operation')]) {
    const [to, from] = [attribute(operation, 'to') ?? '', operation.textContent?.trim() ?? ''];
    const path = parsePath(to, scope);
    const inner = path && scope.process.localName === 'taskflow' && membersOf(path).at(-1);
    if (path && (!scope.wanted(path.group, path.name) || (inner && !scope.mentions(`/${inner}`)))) continue;
    const member = attribute(operation, 'source') === 'field' && named(output, from.replace(/^output\./, ''));
    if (path && member) pairs.push([targetOf(path, scope), `= $${result}.${member.name}`]);
    else unknown.push(todo(scope.context, 'unknown-action', `It set ${to} to "${from}", which ${name} does not give.`));
  }
  return [...assigning(pairs), ...unknown];
}

export function namesOf(members: Members): [string, string][] {
  return Object.entries(members).map(([original, { name }]) => [original, name]);
}

function named<T>(members: Readonly<Record<string, T>>, name: string): T | undefined {
  return own(members, name) ?? Object.entries(members).find(([each]) => keyOf('', each) === keyOf('', name))?.[1];
}

function unknownWork(main: WrittenStep, scope: ProcessScope): ConvertedStep {
  scope.hasUnknownResults = true;
  return { main };
}

/** The command line is not copied, since any word of it may be a password. Only its program is named. */
function shellCommand(service: string, settings: readonly [string, unknown][], context: ImportContext): WrittenStep {
  const programOf = (value: unknown): string | undefined => /^\s*([^\s=]+)(?:\s|$)/.exec(String(value))?.[1];
  const isCommand = (name: string): boolean => /(command|script ?name)$/i.test(name);
  const kept = settings.map(([name, value]): [string, unknown] => {
    const isLine = isCommand(name) || /arguments$/i.test(name);
    const isHarmless = /^= \$[\w.-]+$/.test(String(value)) || (isCommand(name) && programOf(value) === value);
    return [name, isLine && !isHarmless ? '(in the export)' : value];
  });
  const programs = new Set(settings.flatMap(([name, value]) => (isCommand(name) && programOf(value)) || []));
  const reason = `It ran a shell command${programs.size > 0 ? `: ${[...programs].join(', ')}` : ''}.`;
  return todo(context, 'shell-command', reason, { service, with: mapOf(kept) });
}
