import type { Element } from 'slimdom';
import { matchName, own } from '#model/names.ts';
import type { ImportContext, Written } from '../../asset.ts';
import { assigning, todo, type WrittenStep } from '../../steps.ts';
import { descriptionOf, mapOf } from '../../written.ts';
import { children, settingsOf, text } from '../mappings/elements.ts';
import { WorkflowSession } from '../mappings/session.ts';
import type { WorkflowTask } from '../mappings/workflow.ts';
import { toXQuery } from './conditions.ts';
import type { WorkflowFields } from './fields.ts';
import { mailOf } from './mail.ts';

export interface Scene {
  readonly fields: WorkflowFields;
  readonly context: ImportContext;
  idOf(section: string): string;
}

export interface TaskSteps {
  readonly steps: WrittenStep[];
  /** The steps for a failure that the workflow continues after. Absent if it cannot fail that way. */
  readonly onFailure?: WrittenStep[] | undefined;
}

const ACTIONS: Readonly<Record<string, (task: WorkflowTask, scene: Scene) => TaskSteps>> = {
  Session: session,
  Worklet: worklet,
  Email: (task, scene) => ({
    steps: mailOf(task.definition, task, undefined, scene).map((step) =>
      'email' in step ? { ...head(task), ...step } : step,
    ),
  }),
  Command: (task, scene) => ({ steps: command(task.name, task.definition, scene) }),
  Assignment: (task, scene) => ({
    steps: children(task.definition, 'VALUEPAIR').map((pair) =>
      assignment(scene.fields.variable(text(pair, 'NAME').replace(/^\$+/, ''), true), text(pair, 'VALUE'), task, scene),
    ),
  }),
  Decision(task, scene) {
    const condition = settingsOf(task.definition)('Decision Name') || settingsOf(task.definition)('Decision Condition');
    return {
      steps: [
        {
          ...head(task),
          ...assignment(scene.fields.watch(task, 'Condition'), condition.trim() || 'TRUE', task, scene, 'boolean'),
        },
      ],
    };
  },
  Control(task, { context }) {
    const option = settingsOf(task.definition)('Control Option');
    if (/\bme\b/i.test(option))
      return { steps: [todo(context, 'workflow-task', `${task.name} marks itself as failed.`)] };
    return { steps: [{ ...head(task), throw: { code: 'WorkflowControl', reason: `${task.name}: ${option}` } }] };
  },
  Timer(task, { context }) {
    const [timer] = children(task.definition, 'TIMER');
    const [period] = children(timer, 'RECURRING');
    const wait = ['DAYS', 'HOURS', 'MINUTES', 'SECONDS'].flatMap((unit) =>
      Number(text(period, unit)) ? [`${Number(text(period, unit))}${unit[0]?.toLowerCase()}`] : [],
    );
    if (/PREVIOUSTASK/.test(text(timer, 'TIMERTYPE')) && wait.length > 0)
      return { steps: [{ ...head(task), wait: wait.join(' ') }] };
    return { steps: [todo(context, 'workflow-task', `${task.name} waits until a set time. Write a "wait".`)] };
  },
};

export function actionOf(task: WorkflowTask, scene: Scene): TaskSteps {
  const { name, type, definition } = task;
  if (!definition)
    return {
      steps: [todo(scene.context, 'missing-dependency', `The ${type.toLowerCase()} "${name}" is not in the export.`)],
    };
  const act = own(ACTIONS, type);
  if (act) return act(task, scene);
  return {
    steps: [todo(scene.context, 'workflow-task', `${name} is a task of the type ${type}, which is not converted.`)],
  };
}

function head({ name, instance, definition }: WorkflowTask): WrittenStep {
  return { name, description: descriptionOf(text(instance, 'DESCRIPTION') || text(definition, 'DESCRIPTION')) };
}

function assignment(
  field: string,
  expression: string,
  task: WorkflowTask,
  { fields, context }: Scene,
  as?: 'boolean',
): WrittenStep {
  const formula = toXQuery(expression, fields);
  if (formula === undefined) return todo(context, 'workflow-task', `${task.name} sets ${field} to ${expression}`);
  return { assign: { [field]: `= ${as ? `${as}(${formula})` : formula}` } };
}

/** The command itself is left in the export, since it may hold a password. */
function command(what: string, task: Element | undefined, { context }: Scene): WrittenStep[] {
  const programs = children(task, 'VALUEPAIR')
    .map((pair) => text(pair, 'VALUE').replace(/"[^"]*"|'[^']*'|\\[;|&]/g, '…'))
    .flatMap((line) => line.split(/;|&&|\|/))
    .flatMap((each) => /^\s*([^\s=]+)(?:\s|$)/.exec(each)?.[1] ?? []);
  return programs.length > 0
    ? [todo(context, 'session-command', `${what} runs shell commands: ${[...new Set(programs)].join(', ')}.`)]
    : [];
}

function session(task: WorkflowTask, scene: Scene): TaskSteps {
  const { fields, context, idOf } = scene;
  const found = context.need('task', { guid: idOf(task.section), name: task.name });
  if (typeof found === 'string') return { steps: [{ todo: found }] };
  const { input = {}, output = {} } = found.offers?.signature ?? {};
  const settings = new WorkflowSession([task.instance, task.definition].filter((each) => each !== undefined));
  const part = (type: string): Element | undefined => {
    const component = settings.component(type);
    return children(component, 'TASK')[0] ?? (component && partNamed(text(component, 'REFOBJECTNAME'), task));
  };

  const given: Written = {};
  for (const { name, field } of Object.values(input)) {
    if (field.required || (field.default === undefined && fields.isVariable(name)))
      given[name] = `= $${fields.variable(name)}`;
  }
  for (const [to, from] of settings.assignments('Pre-session variable assignment')) {
    const name = matchName(to, Object.keys(input));
    if (name !== undefined) given[name] = `= $${fields.variable(from)}`;
  }
  const taken = settings
    .assignments('Post-session success variable assignment')
    .flatMap(([to, from]): [string, unknown][] => {
      const name = matchName(from, Object.keys(input)) ?? '';
      const value =
        name in output
          ? `= $${fields.watch(task, 'Result')}.Variables.${name}`
          : (given[name] ?? input[name]?.field.default);
      const field = fields.variable(to, true);
      return value === undefined || value === `= $${field}` ? [] : [[field, value]];
    });
  const run = {
    ...head(task),
    runTask: found.name,
    with: mapOf(Object.entries(given)),
    into: fields.watched.Result.has(task) ? fields.watch(task, 'Result') : undefined,
  };
  const lost = settings.assignments('Post-session failure variable assignment').map(([to]) => `$$${to}`);
  if (lost.length > 0)
    context.remark(
      'works-differently',
      `A failed task gives no variables, so ${lost.join(', ')} keep their values when ${task.name} fails.`,
    );
  return {
    steps: [
      ...command(`Before ${task.name}, the session`, part('Pre-session command'), scene),
      run,
      ...assigning(taken),
      ...command(`After ${task.name}, the session`, part('Post-session success command'), scene),
      ...mailOf(part('Success Email'), task, 'Succeeded', scene),
    ],
    onFailure: [
      ...mailOf(part('Failure Email'), task, 'Failed', scene),
      ...command(`When ${task.name} fails, the session`, part('Post-session failure command'), scene),
    ],
  };
}

/** A session's mail is its own task, or a reusable one of the folder. */
function partNamed(name: string, { definition, folder }: WorkflowTask): Element | undefined {
  const tasks = [...children(definition, 'TASK'), ...children(definition?.parentElement ?? undefined, 'TASK')];
  return tasks.find((each) => text(each, 'NAME') === name) ?? folder.find('TASK', name)?.element;
}

function worklet(task: WorkflowTask, { fields, context, idOf }: Scene): TaskSteps {
  const found = context.need('taskflow', { guid: idOf(task.section), name: task.name });
  if (typeof found === 'string') return { steps: [{ todo: found }] };
  const inputs = found.offers?.signature?.input ?? {};
  const given = Object.fromEntries(
    Object.values(inputs).flatMap(({ name, field }) => (field.required ? [[name, `= $${fields.variable(name)}`]] : [])),
  );
  const gaps: WrittenStep[] = [];
  for (const pair of children(task.instance, 'VALUEPAIR')) {
    const [to = '', from = ''] = ['NAME', 'VALUE'].map((side) => text(pair, side).replace(/^\$+/, ''));
    const name = text(pair, 'REVERSEASSIGNMENT') === 'YES' ? undefined : matchName(to, Object.keys(inputs));
    if (name !== undefined) given[name] = `= $${fields.variable(from)}`;
    else gaps.push(todo(context, 'workflow-task', `${task.name} and its workflow hand $$${from} to $$${to}.`));
  }
  return {
    steps: [...gaps, { ...head(task), process: found.name, with: mapOf(Object.entries(given)) }],
    onFailure: [],
  };
}
