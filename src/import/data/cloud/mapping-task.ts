import { type Context, type Converted, type Format, Skip } from '../../asset.ts';
import { gap, type Note } from '../../dataflow/flow/notes.ts';
import { placeholder } from '../../placeholders.ts';
import type { Source } from '../../source.ts';
import { taskOf, unfinishedTask } from '../mappings.ts';
import { parameterValues } from '../parameter-files.ts';
import { Binding } from './binding.ts';
import { Entry } from './entry.ts';
import { readGraph } from './graph.ts';

export const mappingTasks = taskFormat('mtTask.json', convert);

export function taskFormat(fileName: string, convertTask: typeof convert): Format {
  return {
    read(source) {
      const task = Entry.inBundle(source, fileName);
      const guid = task?.text('frsGuid') || undefined;
      return (
        task && [{ kind: 'task', name: task.name, guid, convert: (context) => convertTask(task, context, source) }]
      );
    },
  };
}

/** The commands themselves are left in the export, since they may hold a password. */
export function commandGaps(task: Entry): Note[] {
  const moments = Object.entries({ preProcessingCmd: 'Before', postProcessingCmd: 'After' });
  return moments.flatMap(([key, when]) =>
    task.text(key).trim() ? [gap('session-command', `${when} it runs, the task runs a shell command.`)] : [],
  );
}

/** A task's own mail and schedule have no place in its definition. */
export function noteSurroundings(task: Entry, context: Context): void {
  if (task.text('scheduleId'))
    context.gap('workflow-task', 'The task has a schedule. Run it from a taskflow with a trigger.');
  if (['errorTaskEmail', 'successTaskEmail', 'warningTaskEmail'].some((key) => task.at(key).text('emails'))) {
    context.gap('workflow-task', 'The task sends mail when it ends. Add an "email" step to the taskflow that runs it.');
  }
}

function convert(task: Entry, context: Context, source: Source): Converted {
  const mapping = context.need('mapping', { guid: task.id('mappingId') });
  if (typeof mapping === 'string') return unfinishedTask(mapping, context);
  const graph = mapping.offers?.graph;
  if (!graph) throw new Skip('broken-file', `Its mapping ${mapping.name} is not one of Informatica Cloud.`);
  const path = task.text('parameterFileName') || task.named('taskProperties', 'parameterFileName', 'currentValue');
  const folders = source.path.split('/').slice(0, -1);
  const section = [...folders.slice(folders.lastIndexOf('Explore') + 1), task.name].join('.');
  const values = parameterValues(path, section, context);
  const flow = readGraph(
    graph,
    graph.name,
    String(mapping.definitions[0]?.description ?? ''),
    new Binding(context, graph, task, values),
  );
  noteSurroundings(task, context);
  const parameterFile =
    path && !values ? { connection: (): string => placeholder('Files', 'files', context), path } : undefined;
  return taskOf(
    { ...flow, notes: commandGaps(task), dateFormat: task.named('sessionPropertiesList', 'DateTime Format String') },
    mapping,
    { description: task.description, parameterFile },
    context,
  );
}
