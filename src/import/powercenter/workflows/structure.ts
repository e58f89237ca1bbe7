import { type WorkflowTask, wantsSuccess } from '../mappings/workflow.ts';

/** Tasks in sequence, and parallel branches. */
export type Structure = readonly (WorkflowTask | { readonly branches: readonly Structure[] })[];

/** `tasks` are in an order that their links allow. Where branches cross, a task may wait for more than it did. */
export function structureOf(tasks: readonly WorkflowTask[]): Structure {
  const before = new Map<string, Set<string>>();
  for (const { name, links } of tasks)
    before.set(name, new Set(links.flatMap(({ from }) => [from, ...(before.get(from) ?? [])])));
  const follows = (task: WorkflowTask, other: WorkflowTask): boolean => before.get(task.name)?.has(other.name) ?? false;

  const arrange = (some: readonly WorkflowTask[]): Structure => {
    if (some.length <= 1) return some;
    const branches = apart(some, (a, b) => follows(a, b) || follows(b, a));
    if (branches.length > 1) return [{ branches: branches.map(arrange) }];
    const stages = inTurn(some, follows);
    if (stages.length > 1) return stages.flatMap(arrange);
    const first = some.filter((task) => !some.some((other) => follows(task, other)));
    return [...arrange(first), ...arrange(some.filter((task) => !first.includes(task)))];
  };
  return arrange(tasks);
}

/** Whether nothing after it would run if it failed, so that its failure may simply end the run. */
export function stopsAll(task: WorkflowTask, structure: Structure, tasks: readonly WorkflowTask[]): boolean {
  const at = structure.indexOf(task);
  if (at < 0) return false;
  const stopped = new Set<string>();
  const later = new Set(flatten(structure.slice(at + 1)));
  for (const { name, links, anyLink } of tasks.filter((each) => later.has(each))) {
    const isClosed = (link: WorkflowTask['links'][number]): boolean =>
      stopped.has(link.from) || (link.from === task.name && wantsSuccess(link));
    if (anyLink ? links.every(isClosed) : links.some(isClosed)) stopped.add(name);
  }
  return stopped.size === later.size;
}

function flatten(structure: Structure): WorkflowTask[] {
  return structure.flatMap((part) => ('branches' in part ? part.branches.flatMap(flatten) : [part]));
}

/** Splits wherever all the tasks after the split depend on all those before it. */
function inTurn(
  tasks: readonly WorkflowTask[],
  follows: (task: WorkflowTask, other: WorkflowTask) => boolean,
): WorkflowTask[][] {
  const stages: WorkflowTask[][] = [];
  let [start, end] = [tasks.length, tasks.length];
  for (const [at, task] of [...tasks.entries()].reverse()) {
    // No task follows itself, so this is at most its own place.
    start = Math.min(
      start,
      tasks.findIndex((other) => !follows(task, other)),
    );
    if (start < at) continue;
    stages.unshift(tasks.slice(at, end));
    end = at;
  }
  return stages;
}

function apart(
  tasks: readonly WorkflowTask[],
  related: (a: WorkflowTask, b: WorkflowTask) => boolean,
): WorkflowTask[][] {
  const groups: WorkflowTask[][] = [];
  const left = new Set(tasks);
  for (const first of left) {
    const group = new Set([first]);
    for (const task of group) for (const other of left) if (related(task, other)) group.add(other);
    for (const task of group) left.delete(task);
    groups.push(tasks.filter((task) => group.has(task)));
  }
  return groups;
}
