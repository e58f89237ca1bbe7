import type { Element } from 'slimdom';
import { isField, operand } from '../../formulas.ts';
import { type ConvertedStep, todo, type WrittenStep } from '../../steps.ts';
import { EMAIL_TASK } from '../fields.ts';
import type { ProcessScope } from './scope.ts';
import { fixedText, formulaOf, writtenValue } from './values.ts';

/** A taskflow's Notification Task. */
export function notification(_: Element, parameters: ReadonlyMap<string, Element>, scope: ProcessScope): ConvertedStep {
  const text = (name: string): string | undefined => {
    const parameter = parameters.get(`Email ${name}`);
    return parameter && String(writtenValue(parameter, scope));
  };
  const isHtml = /html/i.test(fixedText(parameters.get('Email Content Type')) ?? '');
  const envelope = { to: text('To'), cc: text('Cc'), bcc: text('Bcc'), subject: text('Subject') ?? '' };
  return { main: { email: { ...envelope, [isHtml ? 'html' : 'text']: text('Body') ?? '' } } };
}

/** The action of an Email connection, which takes the whole message as one object. */
export function sendEmail(
  element: Element,
  parameters: ReadonlyMap<string, Element>,
  scope: ProcessScope,
): ConvertedStep {
  const [given] = parameters.values();
  const formula = given ? operand(formulaOf(given, scope)) : '()';
  const message = isField(formula) ? formula : `$${scope.fieldFor(element, 'message', EMAIL_TASK)}`;
  const envelope = Object.fromEntries(['to', 'cc', 'bcc', 'subject'].map((key) => [key, `= ${message}/${key}`]));
  const send = (key: string): WrittenStep[] => [{ email: { ...envelope, [key]: `= ${message}/body` } }];
  const branches = [
    { when: `contains(${message}/contentType, 'html')`, steps: send('html') },
    { otherwise: send('text') },
  ];
  const attaches = scope.mentions('ttachments>') || [...scope.targets].some((target) => /\/attachments/i.test(target));
  const reason = 'The message has attachments. Write them to the Stage, and name them under `attach`.';
  return {
    before: [
      ...(isField(formula) ? [] : [{ assign: { [message.slice(1)]: `= ${formula}` } }]),
      ...(attaches || parameters.size > 1 ? [todo(scope.context, 'step-not-converted', reason)] : []),
    ],
    main: { decide: branches },
  };
}
