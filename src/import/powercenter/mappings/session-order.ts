import { children } from './elements.ts';
import { WorkflowSession } from './session.ts';
import { type Workflow, type WorkflowTask, wantsSuccess } from './workflow.ts';

export interface SessionOrder {
  /** Includes those of its worklets, in topological order. */
  readonly sessions: WorkflowTask[];
  /** The tasks that send mail. */
  readonly mails: string[];
  /** Why running those sessions until one fails is not what the workflow does. */
  readonly obstacle: string | undefined;
}

const COMMANDS = ['Pre-session command', 'Post-session success command', 'Post-session failure command'];

export function sessionOrderOf(workflow: Workflow): SessionOrder {
  const tasks = enabledTasks(workflow);
  const sends = (task: WorkflowTask): boolean =>
    task.type === 'Email' || ['Failure Email', 'Success Email'].some((type) => sessionOf(task).component(type));
  return {
    sessions: tasks.filter(({ type }) => type === 'Session'),
    mails: tasks.filter(sends).map(({ name }) => name),
    obstacle: tasks.map((task) => obstacleIn(task, tasks)).find(Boolean),
  };
}

function enabledTasks({ tasks }: Workflow): WorkflowTask[] {
  return tasks
    .filter(({ enabled }) => enabled)
    .flatMap((task) => [task, ...(task.worklet ? enabledTasks(task.worklet) : [])]);
}

function sessionOf({ instance, definition }: WorkflowTask): WorkflowSession {
  return new WorkflowSession(definition ? [instance, definition] : []);
}

function obstacleIn(task: WorkflowTask, enabled: readonly WorkflowTask[]): string | undefined {
  const { name, type, links, instance, worklet } = task;
  if (type === 'Email') return undefined;
  if (!['Start', 'Session', 'Worklet'].includes(type)) return `${name} is a task of the type ${type}.`;
  if (type === 'Worklet' && !worklet) return `The worklet ${name} is not in the export.`;
  if (children(instance, 'VALUEPAIR').length > 0) return `${name} is handed variables.`;
  const isPlain = (link: WorkflowTask['links'][number]): boolean =>
    link.condition === '' || (wantsSuccess(link) && enabled.some((each) => each.name === link.from));
  const link = links.find((each) => !isPlain(each));
  if (link) return `The link to ${name} has the condition ${link.condition}.`;
  return COMMANDS.some((each) => sessionOf(task).component(each)) ? `${name} runs a shell command.` : undefined;
}
