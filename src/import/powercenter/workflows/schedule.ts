import type { ImportContext, Written } from '../../asset.ts';
import { children, text } from '../mappings/elements.ts';
import type { Workflow } from '../mappings/workflow.ts';

/** A workflow that runs each day, or every so many minutes, for ever. Any other schedule is a gap. */
export function triggersOf({ element, folder }: Workflow, context: ImportContext): Written[] | undefined {
  const scheduler =
    children(element, 'SCHEDULER')[0] ?? folder.find('SCHEDULER', text(element, 'SCHEDULERNAME'))?.element;
  const [info] = children(scheduler, 'SCHEDULEINFO');
  if (!info || text(info, 'SCHEDULETYPE') === 'ONDEMAND' || text(element, 'ISENABLED') === 'NO') return undefined;
  const part = (tag: string, attribute: string): string => text(info.getElementsByTagName(tag)[0], attribute);
  const minutes =
    Number(part('RECURRING', 'DAYS')) * 1440 +
    Number(part('RECURRING', 'HOURS')) * 60 +
    Number(part('RECURRING', 'MINUTES'));
  const [hour = 0, minute = 0] = part('STARTOPTIONS', 'STARTTIME').split(':').map(Number);
  const isEndless = part('ENDOPTIONS', 'RUNFOREVER') === 'YES' || part('ENDOPTIONS', 'ENDTYPE') === 'FOREVER';
  if (isEndless && minutes > 0 && minutes <= 1440 && part('SCHEDULEOPTIONS', 'SCHEDULETYPE') === 'RECURRING') {
    context.remark(
      'works-differently',
      "Its schedule is in the project's time zone, and starts once the project is deployed.",
    );
    return [{ schedule: minutes === 1440 ? `${minute} ${hour} * * *` : `every ${minutes} minutes` }];
  }
  context.gap('workflow-task', 'The workflow has a schedule that is not converted. Give it a trigger.');
  return undefined;
}
