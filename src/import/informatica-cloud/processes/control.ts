import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import { all, attribute, first, textAt } from '../../elements.ts';
import { quoted } from '../../formulas.ts';
import { type Branch, type ConvertedStep, todo, type WrittenStep } from '../../steps.ts';
import { writtenFields } from '../../written.ts';
import { optionOf, readMembers } from '../fields.ts';
import { namesOf } from './calls.ts';
import { accessOf } from './deployment.ts';
import type { ProcessScope } from './scope.ts';
import { amountOf, argumentOf, formulaOf, parametersOf, settingsOf, writtenValue } from './values.ts';

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

export function wait(element: Element, scope: ProcessScope): WrittenStep[] {
  const setting = element.children.find((child) => attribute(child, 'source'));
  const called = first(setting, 'function');
  if (setting && setting.localName !== 'duration') return [{ wait: { until: writtenValue(setting, scope) } }];
  if (setting && first(setting, 'expression')) {
    return [{ wait: { seconds: `= xs:dayTimeDuration(${formulaOf(setting, scope)}) div xs:dayTimeDuration('PT1S')` } }];
  }
  const unit = argumentOf(called, 'scale').trim().toLowerCase();
  const seconds = own(SECONDS, unit);
  if (!seconds || argumentOf(called, 'businessDays').trim() === 'true') {
    const reason = 'It waits for a time that is not a number of seconds, minutes, hours or calendar days.';
    return [todo(scope.context, 'step-not-converted', reason, { wait: setting && writtenValue(setting, scope) })];
  }
  const amount = amountOf(argumentOf(called, 'value'), scope);
  if (/^[1-9]\d*$/.test(amount)) return [{ wait: amount + unit }];
  return [{ wait: { seconds: `= ${amount}${seconds > 1 ? ` * ${seconds}` : ''}` } }];
}

export function throwFault(element: Element, scope: ProcessScope): WrittenStep[] {
  const { code = 'Fault', reason, detail } = Object.fromEntries(settingsOf(parametersOf(element, 'throwInput'), scope));
  return [{ throw: { code: String(code), reason: reason === undefined ? undefined : String(reason), detail } }];
}

export function milestone(element: Element, scope: ProcessScope): WrittenStep[] {
  if (scope.process.localName === 'taskflow') return [];
  const others = element.children.filter(
    ({ localName }) => !['title', 'link', 'httpStatus', 'description'].includes(localName),
  );
  for (const { localName } of others.filter(({ textContent }) => textContent?.trim())) {
    scope.context.gap('http-answer', `The answer no longer has its ${localName}.`);
  }
  const written = textAt(element, 'httpStatus') ?? attribute(element, 'httpStatus') ?? '200';
  const status = Number(/^\d{3}\b/.exec(written)?.[0] ?? 0);
  if (!status)
    return [todo(scope.context, 'http-answer', `The status is computed (${written}), and a reply's is fixed.`)];
  return [{ reply: { status } }];
}

/** An End step, with its status, and with the taskflow's "fail on completion" tests. */
export function end(element: Element, scope: ProcessScope): WrittenStep[] {
  const reply = milestone(element, scope).filter((step) => step.reply?.status !== 200);
  const failures = scope.declared.flatMap(({ group, original, element: field }) => {
    const fails = (option: string, test: (state: string) => string, what: string): Branch[] => {
      if (!field || optionOf(field, option)?.textContent?.trim() !== 'true') return [];
      const fault = { code: 'Taskflow.Failed', reason: `= ${quoted(`${original} ${what}.`)}` };
      return [{ when: test(`$${scope.read(group, original).path}`), steps: [{ throw: fault }] }];
    };
    return [
      ...fails('failOnFault', (state) => `exists(${state}.fault)`, 'failed'),
      ...fails('failOnNotRun', (state) => `empty(${state}.output) and empty(${state}.fault)`, 'did not run'),
    ];
  });
  return [...(failures.length > 0 ? [{ decide: failures }] : []), ...reply, { end: true }];
}

/** The message's fields become the original's `input.` fields. */
export function receive(element: Element, scope: ProcessScope): ConvertedStep {
  const { context, process } = scope;
  const name = attribute(first(element, 'message'), 'refer') ?? '';
  const definition = all(process, 'eventDefinitions/messageDefinition').find(
    (each) => attribute(each, 'name') === name,
  );
  const members = readMembers(all(definition, 'input/parameter'), context);
  const access = accessOf(first(definition, 'deployment'), textAt(process, 'deployment/targetLocation'), context);
  const answers = all(definition, 'output/field').length > 0 ? ' They get no output back.' : '';
  context.gap(
    'message-event',
    `The senders of "${name}" must name the run by its id, and not by a correlated field.${answers}`,
  );
  const { into, after } = scope.results(element, namesOf(members), 'input');
  const head = { receive: name.replace(/[^\w-]+/g, '_') || 'Message', access: access ?? { groups: ['operators'] } };
  return { main: { ...head, input: writtenFields(members), into }, after };
}
