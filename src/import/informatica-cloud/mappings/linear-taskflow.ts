import type { Converted, ExportFormat, ImportContext } from '../../asset.ts';
import { Names } from '../../names.ts';
import type { WrittenStep } from '../../steps.ts';
import { descriptionOf } from '../../written.ts';
import { CloudObject } from './entry.ts';
import { noteSurroundings } from './mapping-task.ts';

export const linearTaskflows: ExportFormat = {
  read(source) {
    const workflow = source.type === 'WORKFLOW' ? CloudObject.inBundle(source, 'workflow.json') : undefined;
    return workflow && [{ kind: 'taskflow', name: workflow.name, convert: (context) => convert(workflow, context) }];
  },
};

/** A task that is set not to stop the others on error fails the run after they finish. */
function convert(workflow: CloudObject, context: ImportContext): Converted {
  const tasks = workflow.list('tasks');
  const names = new Names();
  const steps = tasks.map((task, at): WrittenStep => {
    const found = context.need('task', { guid: task.id('taskId'), name: task.name || undefined });
    if (typeof found === 'string') return { todo: found };
    const goesOn = !task.flag('stopOnError') && at < tasks.length - 1;
    return {
      name: names.take(found.name),
      runTask: found.name,
      catch: goesOn ? [{ steps: [{ assign: { 'temp.Failed': found.name } }] }] : undefined,
    };
  });
  noteSurroundings(workflow, context);
  const catches = steps.some((step) => step.catch);
  const check = {
    decide: [
      { when: 'exists($temp.Failed)', steps: [{ throw: { code: 'TaskFailed', reason: '{$temp.Failed} failed.' } }] },
    ],
  };
  const taskflow = {
    kind: 'taskflow',
    name: context.name,
    description: descriptionOf(workflow.description),
    temp: catches ? { Failed: 'text' } : undefined,
    steps: catches ? [...steps, check] : steps,
  };
  return { definitions: [taskflow] };
}
