import { FaultError } from '#model/fault.ts';
import type { Manifest, Task } from '#model/manifest.ts';
import type { SequenceCounter } from '#model/mapping-steps.ts';
import { matchName, own } from '#model/names.ts';
import type { TaskPayload } from '#model/payloads.ts';
import { type Key, keptKey } from '#platform/table.ts';

/** The task that a step means by `name` or `name [TYPE]`, in any letter case. */
export function findTask(
  { tasks }: Pick<Manifest, 'tasks'>,
  { task: given, allow }: Pick<TaskPayload, 'task' | 'allow'>,
): Task {
  const [, written = '', type] = /^(.*?)\s*(?:\[\s*(\w*)\s*\])?$/s.exec((given ?? '').trim().slice(0, 200)) ?? [];
  const name = matchName(written, allow ?? Object.keys(tasks));
  const task = name === undefined ? undefined : own(tasks, name);
  if (!task) {
    if (!allow) throw new FaultError('Task.Failed', `There is no task "${written}".`);
    throw new FaultError('Task.NotAllowed', `"${written}" is not a task that this step may run.`, {
      allow: [...allow],
    });
  }
  if (type && type.toUpperCase() !== task.type) {
    throw new FaultError('Task.Failed', `The task "${task.name}" is of the type ${task.type}, not ${type}.`);
  }
  return task;
}

export function sequenceKey(mapping: string, { counter, shared }: SequenceCounter): Key {
  if (counter === undefined) return keptKey(mapping, 'sequence');
  return keptKey(shared ? counter : mapping, `sequence ${counter}`);
}

/** The name under which a session of a PowerCenter workflow runs, and keeps its variables. */
export function sessionName(task: string, session: string): string {
  return `${task}.${session}`;
}
