import type { Element } from 'slimdom';
import { all, attribute, first } from '../../elements.ts';
import { todo, type WrittenStep } from '../../steps.ts';
import { optionOf } from '../fields.ts';
import { sqlValues } from './data-access.ts';
import { switchOf } from './deployment.ts';
import { queryOf } from './records.ts';
import { type FieldPath, parsePath, targetOf } from './references.ts';
import type { ProcessScope } from './scope.ts';
import { writtenValue } from './values.ts';

/** One `assign`, or several where a field is set twice or a query stands between. */
export function assignment(element: Element, scope: ProcessScope): WrittenStep[] {
  const steps: WrittenStep[] = [];
  for (const operation of all(element, 'operation')) {
    const written = attribute(operation, 'to') ?? '';
    const path = parsePath(written, scope);
    const target = path ? targetOf(path, scope) : written;
    scope.targets.add(written);
    const query = first(operation, 'query');
    if (query) {
      steps.push(...queryOf(query, element, target, path, scope));
      continue;
    }
    const request = scope.sqlRequests.get(operation);
    const given = request ? sqlValues(request, scope) : writtenValue(operation, scope);
    // Informatica unsets a field that is given empty text, unless the process says otherwise.
    const unsets = given === '' && !path?.rest && switchOf(scope.process, 'treatEmptyStringAs', 'Null') !== false;
    const value = unsets ? null : given;
    const open = steps.at(-1)?.assign;
    if (path && isStored(path, scope)) {
      const reason = `Assigning ${written} changed the stored record.`;
      steps.push(todo(scope.context, 'record-update', reason, { assign: { [target]: value } }));
    } else if (open && !Object.hasOwn(open, target)) open[target] = value;
    else steps.push({ assign: { [target]: value } });
  }
  return steps;
}

/** A dotted member of an uncopied reference to a connection's object is a column of a live record. */
function isStored({ group, name, rest }: FieldPath, scope: ProcessScope): boolean {
  const element = scope.find(group, name)?.element;
  if (!element || !rest.startsWith('.') || optionOf(element, 'isCopy')?.textContent === 'true') return false;
  return /^[^$].*:/.test(optionOf(element, 'referenceTo')?.textContent ?? '');
}
