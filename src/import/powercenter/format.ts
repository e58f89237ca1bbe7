import type { Element } from 'slimdom';
import { type Asset, type Converted, type ExportFormat, type ImportContext, Skip } from '../asset.ts';
import { mappingOf, mappletOf, taskOf, unfinishedTask } from '../dataflow/definitions.ts';
import { parameterValues } from '../dataflow/parameter-files.ts';
import { placeholder } from '../placeholders.ts';
import { orSkip } from '../source.ts';
import { children, settingsOf, text } from './mappings/elements.ts';
import { readMapping } from './mappings/mapping.ts';
import { type Found, foldersOf, type RepositoryFolder } from './mappings/repository.ts';
import { FILES, WorkflowSession } from './mappings/session.ts';
import { type Workflow, withWorklets, workflowsOf } from './mappings/workflow.ts';
import { taskflowOf } from './workflows/taskflow.ts';

/** A session where a workflow runs it, or one that none does. */
interface Use {
  readonly name: string;
  readonly section: string;
  readonly elements: readonly Element[];
  readonly mappingName: string;
  readonly mapping: Found | undefined;
  readonly parameterFile: string;
  readonly folder: RepositoryFolder;
}

export const powerCenter: ExportFormat = {
  read(source) {
    const root = /<(!DOCTYPE\s+)?POWERMART\b/.test(source.head) ? source.xml() : undefined;
    if (root?.localName !== 'POWERMART') return undefined;
    const folders = foldersOf(root);
    const workflows = orSkip(() => folders.flatMap(workflowsOf)).flatMap(withWorklets);
    const uses = sessionsIn(folders, workflows);
    const idOf = (key: string): string => `${source.path} ${key}`;
    const mappingId = ({ element, folder }: Found): string => idOf(`${folder.name} ${text(element, 'NAME')}`);

    const assets: Asset[] = [
      ...folders.flatMap((folder) =>
        children(folder.element, 'MAPPING').map((element): Asset => {
          const use = uses.find(({ mapping }) => mapping?.element === element);
          const convert = (context: ImportContext): Converted =>
            mappingOf(readMapping({ element, folder }, sessionOf(use, context)), context);
          return {
            kind: 'mapping',
            name: text(element, 'NAME'),
            guid: mappingId({ element, folder }),
            folder: [folder.name],
            convert,
          };
        }),
      ),
      ...folders.flatMap((folder) => children(folder.element, 'MAPPLET').map((element) => mapplet(element, root))),
      ...uses.map(
        (use): Asset => ({
          kind: 'task',
          name: use.name,
          guid: idOf(use.section),
          folder: [use.folder.name],
          convert: (context) => sessionTask(use, use.mapping && mappingId(use.mapping), context),
        }),
      ),
      ...workflows.map(
        (workflow): Asset => ({
          kind: 'taskflow',
          name: workflow.name,
          guid: idOf(workflow.section),
          folder: [workflow.folder.name],
          convert: (context) => taskflowOf(workflow, idOf, context),
        }),
      ),
    ];
    if (assets.length === 0)
      throw new Skip('unsupported-asset', 'It has no mapping, session or workflow. Export those that use it.');
    return assets;
  },
};

function sessionsIn(folders: readonly RepositoryFolder[], workflows: readonly Workflow[]): Use[] {
  const useOf = (
    name: string,
    section: string,
    elements: Element[],
    folder: RepositoryFolder,
    inherited: string,
  ): Use => {
    const mappingName = text(elements.at(-1), 'MAPPINGNAME');
    const parameterFile = inherited || settingsOf(...elements)('Parameter Filename');
    return {
      name,
      section,
      elements,
      folder,
      mappingName,
      mapping: folder.find('MAPPING', mappingName),
      parameterFile,
    };
  };
  const run = workflows.flatMap(({ tasks, parameterFile }) =>
    tasks.flatMap(({ name, type, section, instance, definition, folder }) =>
      type === 'Session' && definition ? [useOf(name, section, [instance, definition], folder, parameterFile)] : [],
    ),
  );
  const idle = folders.flatMap((folder) =>
    folder.element
      .getElementsByTagName('SESSION')
      .filter((session) => !run.some(({ elements }) => elements.includes(session)))
      .map((session) =>
        useOf(text(session, 'NAME'), `${folder.name}.ST:${text(session, 'NAME')}`, [session], folder, ''),
      ),
  );
  return [...run, ...idle];
}

function sessionOf(use: Use | undefined, context: ImportContext): WorkflowSession {
  return new WorkflowSession(use?.elements ?? [], {
    connect: (name, type) => placeholder(name, type, context),
    filed: (use && parameterValues(use.parameterFile, use.section, context)) ?? (() => undefined),
  });
}

function sessionTask(use: Use, guid: string | undefined, context: ImportContext): Converted {
  if (!use.mapping) {
    return unfinishedTask(
      context.gap('missing-dependency', `The mapping "${use.mappingName}" is not in the session's file.`),
      context,
    );
  }
  const mapping = context.need('mapping', { guid, name: use.mappingName });
  if (typeof mapping === 'string') return unfinishedTask(mapping, context);
  const session = sessionOf(use, context);
  const isElsewhere = use.parameterFile && !parameterValues(use.parameterFile, use.section, context);
  return taskOf(
    readMapping(use.mapping, session),
    mapping,
    {
      description: text(use.elements.at(-1), 'DESCRIPTION'),
      assigned: session.assignments('Pre-session variable assignment').map(([to]) => to),
      parameterFile: isElsewhere
        ? {
            connection: () => placeholder(FILES, 'files', context),
            path: session.path('', use.parameterFile),
            section: use.section,
          }
        : undefined,
    },
    context,
  );
}

function mapplet(element: Element, root: Element): Asset {
  return {
    kind: 'mapplet',
    name: text(element, 'NAME'),
    convert(context) {
      const users = [...root.getElementsByTagName('INSTANCE'), ...root.getElementsByTagName('SHORTCUT')];
      const used = users.flatMap((each) => [text(each, 'TRANSFORMATION_NAME'), text(each, 'REFOBJECTNAME')]);
      if (!used.includes(text(element, 'NAME'))) {
        throw new Skip(
          'unsupported-asset',
          'A mapplet is written where it is used, and no mapping in this file uses it.',
        );
      }
      return mappletOf(context);
    },
  };
}
