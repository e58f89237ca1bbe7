import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import { all, attribute, first } from '../../elements.ts';
import { operand } from '../../formulas.ts';
import { contentAsFormula, contentAsValue } from './content.ts';
import { parsePath, readPath, renameFields } from './references.ts';
import type { ProcessScope } from './scope.ts';

/** The text of an `<operation>`, `<parameter>` or `<option>` that holds no formula, field or `{$field}`. */
export function fixedText(element: Element | undefined): string | undefined {
  const text = element?.textContent ?? '';
  const isConstant = element?.children.length === 0 && (attribute(element, 'source') ?? 'constant') === 'constant';
  return isConstant && !/\{\s*(\$|[\w:-]+\()/.test(text) ? text : undefined;
}

export function isBlank(element: Element): boolean {
  return !element.textContent?.trim() && !first(element, 'function') && !first(element, 'query');
}

/** The value that an element gives, as a step has it. */
export function writtenValue(element: Element, scope: ProcessScope): unknown {
  if (element.children.length > 0 || attribute(element, 'source') === 'field') {
    return isBlank(element) ? null : `= ${formulaOf(element, scope)}`;
  }
  const value = contentAsValue(element.textContent ?? '', scope);
  return /^(true|false|0|-?[1-9]\d{0,14})$/.test(value) ? JSON.parse(value) : value;
}

export function formulaOf(element: Element, scope: ProcessScope): string {
  const text = element.textContent ?? '';
  const called = first(element, 'function');
  if (called) return functionOf(called, scope);
  if (element.children.length > 0) return renameFields(text, scope) || '()';
  if (attribute(element, 'source') !== 'field') return contentAsFormula(text, scope);
  const path = parsePath(text, scope);
  return path ? readPath(path, scope) : renameFields(`$${text.trim()}`, scope);
}

export function argumentOf(called: Element | undefined, name: string): string {
  return all(called, 'arg').find((each) => attribute(each, 'name') === name)?.textContent ?? '';
}

/** A number as it is, and anything else as the formula that it stands for. */
export function amountOf(content: string, scope: ProcessScope): string {
  return /^\s*-?\d+(\.\d+)?\s*$/.test(content) ? String(Number(content)) : operand(contentAsFormula(content, scope));
}

const UNITS: Readonly<Record<string, string>> = { S: 'PT1S', M: 'PT1M', H: 'PT1H', D: 'P1D' };

/** One of the designer's own functions. One that is not known is written as a call, for `check` to refuse. */
function functionOf(called: Element, scope: ProcessScope): string {
  const name = attribute(called, 'name') ?? '';
  const later = (now: string, unit: string): string => {
    const amount = amountOf(argumentOf(called, 'value') || '0', scope);
    return amount === '0' ? now : `${now} + xs:dayTimeDuration('${unit}') * ${amount}`;
  };
  const unit = own(UNITS, argumentOf(called, 'HM_flag').trim());
  if (name === 'time_from_now' && unit) return later('current-dateTime()', unit);
  if (name === 'days_from_today' && argumentOf(called, 'businessDays') !== 'true')
    return later('current-date()', 'P1D');
  const args = all(called, 'arg').map(({ textContent }) => contentAsFormula(textContent ?? '', scope));
  return `${name}(${args.join(', ')})`;
}

/** The parameters at `path` that have a value, by name. */
export function parametersOf(step: Element, path: string): Map<string, Element> {
  const given = all(step, `${path}/parameter`).filter((parameter) => !isBlank(parameter));
  return new Map(given.map((parameter) => [attribute(parameter, 'name') ?? '', parameter]));
}

/** Each parameter's name with its value. One that is `nested` gives each of its members, by its path. */
export function settingsOf(parameters: ReadonlyMap<string, Element>, scope: ProcessScope): [string, unknown][] {
  return [...parameters].flatMap(([name, parameter]): [string, unknown][] => {
    if (attribute(parameter, 'source') !== 'nested') return [[name, writtenValue(parameter, scope)]];
    return all(parameter, 'operation')
      .filter((operation) => !isBlank(operation) && attribute(operation, 'to')?.includes('/'))
      .map((operation) => [
        `${attribute(operation, 'to')}`.replace(/^[^/]*\/|\[1\]/g, ''),
        writtenValue(operation, scope),
      ]);
  });
}
