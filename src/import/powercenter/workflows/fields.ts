import type { Element } from 'slimdom';
import { TEXT } from '#model/column-types.ts';
import type { Field } from '#model/fields.ts';
import { DEFAULT_DATE_FORMAT } from '#model/time.ts';
import { WITHHELD, withheldSetting } from '../../credentials.ts';
import { fieldType, parameterValue } from '../../dataflow/parameters.ts';
import { fieldName } from '../../names.ts';
import { descriptionOf } from '../../written.ts';
import { children, isYes, named, portOf, text } from '../mappings/elements.ts';
import type { Workflow, WorkflowTask } from '../mappings/workflow.ts';

export const NOW = 'current-dateTime()';

/** The fields of a workflow's taskflow. Each is declared when it is first asked for. */
export class WorkflowFields {
  readonly declared: Record<'input' | 'temp' | 'state', Record<string, Field>> = { input: {}, temp: {}, state: {} };
  /** The tasks whose status, result or decision something reads. */
  readonly watched = {
    Status: new Set<WorkflowTask>(),
    Result: new Set<WorkflowTask>(),
    Condition: new Set<WorkflowTask>(),
  };
  /** The variables whose first value is a credential. */
  readonly withheld = new Set<string>();
  private readonly assigned = new Set<string>();

  constructor(
    readonly workflow: Workflow,
    private readonly filed: (name: string) => string | undefined,
  ) {}

  isVariable(name: string): boolean {
    return named(children(this.workflow.element, 'WORKFLOWVARIABLE'), `$$${name}`) !== undefined;
  }

  /** The field for `$$name`: an input, unless the workflow sets it. */
  variable(name: string, isSet = false): string {
    if (isSet) this.assigned.add(name.toLowerCase());
    const element = named(children(this.workflow.element, 'WORKFLOWVARIABLE'), `$$${name}`);
    const { type } = element ? portOf(element) : { type: TEXT };
    const value = this.firstValue(name, element);
    const kept = isYes(text(element, 'ISPERSISTENT')) ? 'state' : 'temp';
    const scope = this.assigned.has(name.toLowerCase()) ? kept : 'input';
    const field = fieldName(text(element, 'NAME').slice(2) || name);
    delete this.declared.input[field];
    this.declared[scope][field] = {
      type: fieldType(type),
      ...(value === undefined
        ? { required: !element && scope === 'input' ? true : undefined }
        : { default: parameterValue(value, type) }),
      description: descriptionOf(text(element, 'DESCRIPTION')),
    };
    return `${scope}.${field}`;
  }

  /** A formula for text: a date is formatted as PowerCenter does it, and anything else stays as it is. */
  asText(formula: string): string {
    const isDate = Object.entries(this.declared).some(([scope, fields]) =>
      Object.entries(fields).some(([name, { type }]) => type === 'datetime' && formula === `$${scope}.${name}`),
    );
    return isDate || formula === NOW ? `date:toChar(${formula}, '${DEFAULT_DATE_FORMAT}')` : formula;
  }

  watch(task: WorkflowTask, what: keyof WorkflowFields['watched']): string {
    this.watched[what].add(task);
    const field = `${fieldName(task.name).slice(0, 50)}_${what}`;
    if (what === 'Status') this.declared.temp[field] = { type: 'text', default: 'NOTSTARTED' };
    if (what === 'Condition') this.declared.temp[field] = { type: 'boolean', default: false };
    return `temp.${field}`;
  }

  /** Empty for a variable that is declared with none, which starts as its type does. */
  private firstValue(name: string, element: Element | undefined): string | undefined {
    const declared = element && !isYes(text(element, 'ISNULL')) ? text(element, 'DEFAULTVALUE') : undefined;
    const value = this.filed(name) ?? declared;
    if (value === undefined || withheldSetting(name, value) !== WITHHELD) return value;
    this.withheld.add(`$$${name}`);
    return undefined;
  }
}
