import type { Element } from 'slimdom';
import { asValue, joined, type TemplatePart } from '../../formulas.ts';
import { todo, type WrittenStep } from '../../steps.ts';
import { settingsOf, text } from '../mappings/elements.ts';
import type { WorkflowTask } from '../mappings/workflow.ts';
import type { Scene } from './tasks.ts';

const HOLE = /(\$\$\w+|\$(?:PM|Param)\w+|%a<[^>]*>|%[bcdegilmnrstuvwyz])/;

const SEE_RUN: TemplatePart[] = ['(see run ', { code: '$run.id' }, ')'];

/** The steps for an Email task. `outcome` is that of the session whose mail it is. */
export function mailOf(
  mail: Element | undefined,
  task: WorkflowTask,
  outcome: string | undefined,
  { fields, context }: Scene,
): WrittenStep[] {
  if (!mail) return [];
  const { workflow } = fields;
  const gaps: WrittenStep[] = [];
  const facts: Record<string, string | undefined> = {
    '%s': task.name,
    '%e': outcome,
    '%m': text(task.definition, 'MAPPINGNAME'),
    '%n': workflow.folder.name,
    '%w': workflow.name,
    $PMWorkflowName: workflow.name,
    $PMFolderName: workflow.folder.name,
    $PMSessionName: task.name,
  };
  const fill = (hole: string): TemplatePart | TemplatePart[] => {
    if (hole.startsWith('%') && !outcome) return hole;
    if (facts[hole] !== undefined) return facts[hole];
    if (hole.startsWith('$')) return { code: fields.asText(`$${fields.variable(hole.replace(/^\$+/, ''))}`) };
    if (hole.startsWith('%a'))
      gaps.push(todo(context, 'workflow-task', `The mail of ${task.name} attaches ${hole.slice(3, -1)}.`));
    else
      context.remark(
        'works-differently',
        "In a session's mail, the run's id stands for times, counts and the log: see them with `stepgate runs`.",
      );
    return SEE_RUN;
  };
  const setting = settingsOf(mail);
  const value = (written: string): string => {
    const pieces = written.replace(/\r?\n?\\n\r?\n?|\r\n?/g, '\n').split(HOLE);
    return asValue(joined(pieces.flatMap((piece, at) => (at % 2 ? fill(piece) : piece))));
  };
  const to = value(setting('Email User Name').trim());
  const email = {
    to,
    subject: value(setting('Email Subject').trim()) || task.name,
    text: value(setting('Email Text')),
  };
  return to ? [...gaps, { email }] : [];
}
