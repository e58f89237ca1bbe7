import type { Element } from 'slimdom';
import { FaultError } from '#model/fault.ts';
import { children, named, settingsOf, text } from './elements.ts';
import type { RepositoryFolder } from './repository.ts';

/** A workflow, or a worklet where one uses it. */
export interface Workflow {
  readonly name: string;
  readonly element: Element;
  readonly folder: RepositoryFolder;
  /** Its heading in a parameter file, such as `Sales.WF:wf_Daily`. */
  readonly section: string;
  readonly parameterFile: string;
  /** In topological order. Tasks that are unreachable from the start are left out. */
  readonly tasks: readonly WorkflowTask[];
}

export interface WorkflowTask {
  readonly name: string;
  /** `Session`, `Email`, `Worklet` and so on. */
  readonly type: string;
  readonly instance: Element;
  /** Absent if it is not in the export. */
  readonly definition: Element | undefined;
  /** Where its definition is. */
  readonly folder: RepositoryFolder;
  readonly section: string;
  readonly links: readonly { readonly from: string; readonly condition: string }[];
  /** It runs when any link holds, and not only when all do. */
  readonly anyLink: boolean;
  readonly enabled: boolean;
  readonly worklet?: Workflow | undefined;
}

const TAGS: Readonly<Record<string, string>> = { Session: 'SESSION', Worklet: 'WORKLET' };

/** Limits exponential expansion, as when each worklet uses the next one twice. */
const MAX_TASKS = 10_000;

/** One that is past the limit is the fault `Data.TooLarge`. */
export function workflowsOf(folder: RepositoryFolder): Workflow[] {
  return children(folder.element, 'WORKFLOW').map((element) => {
    const root = { name: text(element, 'NAME'), parameterFile: settingsOf(element)('Parameter Filename'), tasks: 0 };
    return readWorkflow(element, folder, `${folder.name}.WF:${root.name}`, root, []);
  });
}

/** Itself and the worklets in it, at any depth. */
export function withWorklets(workflow: Workflow): Workflow[] {
  return [workflow, ...workflow.tasks.flatMap(({ worklet }) => (worklet ? withWorklets(worklet) : []))];
}

/** Those that its author declared. */
export function variablesOf({ element }: Workflow): Element[] {
  return children(element, 'WORKFLOWVARIABLE').filter((variable) => text(variable, 'NAME').startsWith('$$'));
}

/** Whether a link's condition says no more than that the task before it has succeeded. */
export function wantsSuccess({ from, condition }: WorkflowTask['links'][number]): boolean {
  const plain = condition
    .replace(/--.*/g, '')
    .replace(/[\s()]/g, '')
    .toLowerCase();
  return ['status=succeeded', 'prevtaskstatus=succeeded', 'errorcode=0'].some(
    (test) => plain === `$${from.toLowerCase()}.${test}`,
  );
}

function readWorkflow(
  element: Element,
  folder: RepositoryFolder,
  section: string,
  root: { readonly name: string; readonly parameterFile: string; tasks: number },
  around: readonly Element[],
): Workflow {
  const links = children(element, 'WORKFLOWLINK');
  const tasks = children(element, 'TASKINSTANCE').map((instance): WorkflowTask => {
    if (++root.tasks > MAX_TASKS) {
      const most = MAX_TASKS.toLocaleString('en');
      throw new FaultError('Data.TooLarge', `With its worklets, ${root.name} has more than ${most} tasks.`);
    }
    const [name, type] = [text(instance, 'NAME'), text(instance, 'TASKTYPE')];
    const [tag, defined] = [TAGS[type] ?? 'TASK', text(instance, 'TASKNAME')];
    const own = named(children(element, tag), defined);
    const { element: definition, folder: home = folder } = own ? { element: own } : (folder.find(tag, defined) ?? {});
    const here = `${section}.${type === 'Worklet' ? 'WT' : 'ST'}:${name}`;
    const isWorklet = type === 'Worklet' && definition && !around.includes(definition);
    return {
      name,
      type,
      instance,
      definition,
      folder: home,
      section: here,
      links: links
        .filter((link) => text(link, 'TOTASK') === name)
        .map((link) => ({ from: text(link, 'FROMTASK'), condition: text(link, 'CONDITION').trim() })),
      anyLink: text(instance, 'TREAT_INPUTLINK_AS_AND') === 'NO',
      enabled: text(instance, 'ISENABLED') !== 'NO',
      worklet: isWorklet ? readWorkflow(definition, home, here, root, [...around, definition]) : undefined,
    };
  });
  return {
    name: text(element, 'NAME'),
    element,
    folder,
    section,
    parameterFile: root.parameterFile,
    tasks: inOrder(tasks),
  };
}

function inOrder(tasks: readonly WorkflowTask[]): WorkflowTask[] {
  const placed = new Map(tasks.filter(({ type }) => type === 'Start').map((task) => [task.name, task]));
  for (const done of placed.keys()) {
    const next = tasks.filter(
      ({ links }) => links.some(({ from }) => from === done) && links.every(({ from }) => placed.has(from)),
    );
    for (const task of next) placed.set(task.name, task);
  }
  return [...placed.values()];
}
