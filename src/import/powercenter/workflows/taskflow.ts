import { mapValues } from '#model/collections.ts';
import type { Converted, ImportContext } from '../../asset.ts';
import { parameterValues } from '../../dataflow/parameter-files.ts';
import { quoted } from '../../formulas.ts';
import { type Branch, todo, type WrittenStep } from '../../steps.ts';
import { withholdCredentials } from '../../withhold.ts';
import { descriptionOf, mapOf } from '../../written.ts';
import { children, isYes, text } from '../mappings/elements.ts';
import { type Workflow, type WorkflowTask, wantsSuccess } from '../mappings/workflow.ts';
import { toXQuery } from './conditions.ts';
import { WorkflowFields } from './fields.ts';
import { triggersOf } from './schedule.ts';
import { type Structure, stopsAll, structureOf } from './structure.ts';
import { actionOf, type Scene } from './tasks.ts';

/** `idOf` gives the id of the asset that a section of a parameter file would name. */
export function taskflowOf(workflow: Workflow, idOf: (section: string) => string, context: ImportContext): Converted {
  const { element, parameterFile, section, tasks } = workflow;
  const values = parameterValues(parameterFile, section, context);
  const fields = new WorkflowFields(workflow, values ?? (() => undefined));
  const writer = new Writer({ fields, idOf, context }, structureOf(tasks.filter(({ type }) => type !== 'Start')));
  // What a step must record, and whether a variable is ever set, is known only from the steps after it.
  writer.steps();
  const steps = writer.steps();
  const onFailure = writer.onFailure.size > 0 ? [{ decide: [...writer.onFailure.values()] }] : undefined;
  withholdCredentials(steps, context);
  withholdCredentials(onFailure ?? [], context);
  for (const name of fields.withheld) {
    steps.unshift(todo(context, 'credential-in-step', `${name} began as a password or key, which was left out.`));
  }

  const { input, temp, state } = fields.declared;
  if (parameterFile && !values && Object.keys(input).length > 0) {
    context.remark(
      'parameter-values',
      `${parameterFile} is not in the import. Give the inputs the values that it has.`,
    );
  }
  for (const name of children(element, 'TASKINSTANCE').map((instance) => text(instance, 'NAME'))) {
    if (!tasks.some((task) => task.name === name))
      context.remark('unused-ports', `No link leads from the start to ${name}.`);
  }
  const taskflow = {
    kind: 'taskflow',
    name: context.name,
    description: descriptionOf(text(element, 'DESCRIPTION')),
    input: mapOf(Object.entries(input)),
    temp: mapOf(Object.entries(temp)),
    state: mapOf(Object.entries(state)),
    triggers: triggersOf(workflow, context),
    steps: steps.length > 0 ? steps : [{ end: true }],
    onFailure,
  };
  const members = mapValues(input, (field, name) => ({ name, field }));
  return { definitions: [taskflow], offers: { signature: { name: context.name, input: members, output: {} } } };
}

/** In PowerCenter a failed task stops nothing: the links after it decide. So a failure is caught wherever more would run. */
class Writer {
  /** By task: the branch of `onFailure` that is for it. */
  readonly onFailure = new Map<string, Branch>();
  private readonly guards = new Map<string, string | undefined>();
  private readonly caught = new Set<WorkflowTask>();

  constructor(
    private readonly scene: Scene,
    private readonly structure: Structure,
  ) {}

  steps(): WrittenStep[] {
    this.onFailure.clear();
    const steps = this.sequence(this.structure);
    const check = (task: WorkflowTask, status: string, what: string): Branch => ({
      when: `$${this.scene.fields.watch(task, 'Status')} = '${status}'`,
      steps: [{ throw: { code: 'TaskFailed', reason: `${task.name} ${what}.` } }],
    });
    const mustRun = ({ instance }: WorkflowTask): boolean =>
      isYes(text(instance, 'FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN'));
    const checks = [
      ...[...this.caught].filter((task) => this.failsTheRun(task)).map((task) => check(task, 'FAILED', 'failed')),
      ...this.tasks
        .filter((task) => mustRun(task) && this.guards.get(task.name))
        .map((task) => check(task, 'NOTSTARTED', 'did not run')),
    ];
    return checks.length > 0 ? [...steps, { decide: checks }] : steps;
  }

  private get tasks(): readonly WorkflowTask[] {
    return this.scene.fields.workflow.tasks;
  }

  private sequence(structure: Structure): WrittenStep[] {
    return structure.flatMap((part): WrittenStep[] => {
      if (!('branches' in part)) return this.task(part);
      const branches = part.branches.map((branch) => this.sequence(branch)).filter((steps) => steps.length > 0);
      return branches.length > 1 ? [{ parallel: branches.map((steps) => ({ steps })) }] : branches.flat();
    });
  }

  private task(task: WorkflowTask): WrittenStep[] {
    const { fields } = this.scene;
    const { guard, gaps } = this.guard(task);
    this.guards.set(task.name, guard);
    const { steps, onFailure } = task.enabled ? actionOf(task, this.scene) : { steps: [], onFailure: undefined };
    if (onFailure && !stopsAll(task, this.structure, this.tasks)) this.caught.add(task);
    const mark = (status: string): WrittenStep[] =>
      fields.watched.Status.has(task) ? [{ assign: { [fields.watch(task, 'Status')]: status } }] : [];
    if (this.caught.has(task)) fields.watch(task, 'Status');

    const handling = this.caught.has(task)
      ? [...mark('FAILED'), ...(onFailure ?? [])]
      : this.lastWords(task, onFailure);
    const [only, ...more] = steps;
    const guarded = handling ? [{ ...(more.length > 0 ? { do: steps } : only), catch: [{ steps: handling }] }] : steps;
    const body = [...mark(task.enabled ? 'SUCCEEDED' : 'DISABLED'), ...guarded];
    return [...gaps, ...(guard && body.length > 0 ? [{ decide: [{ when: guard, steps: body }] }] : body)];
  }

  /** A run that has failed in a `catch` cannot be resumed. So only what needs the run's fields is done in one. */
  private lastWords({ name }: WorkflowTask, steps: WrittenStep[] = []): WrittenStep[] | undefined {
    if (/\$(temp|state)\./.test(JSON.stringify(steps))) return [...steps, { rethrow: true }];
    if (steps.length > 0) this.onFailure.set(name, { when: `$fault.step = ${quoted(name)}`, steps });
    return undefined;
  }

  /** A link is taken if the task before it has run and its condition is true. */
  private guard({ name, links, anyLink }: WorkflowTask): { guard: string | undefined; gaps: WrittenStep[] } {
    const { fields, context } = this.scene;
    const gaps: WrittenStep[] = [];
    const tests = links.map((link) => {
      const from = this.tasks.find((task) => task.name === link.from);
      if (!from) return [];
      const status = (): string => `$${fields.watch(from, 'Status')}`;
      const ran = this.guards.get(from.name) === undefined ? [] : [`${status()} != 'NOTSTARTED'`];
      if (link.condition === '') return ran;
      if (wantsSuccess(link) && from.enabled)
        return this.caught.has(from) || ran.length > 0 ? [`${status()} = 'SUCCEEDED'`] : [];
      const condition = toXQuery(link.condition, fields);
      if (condition === undefined)
        gaps.push(todo(context, 'workflow-task', `The link to ${name} has the condition ${link.condition}`));
      return [...ran, ...(condition === undefined ? [] : [condition])];
    });
    const all = (parts: readonly string[]): string =>
      parts.map((part) => (parts.length > 1 && / or /.test(part) ? `(${part})` : part)).join(' and ');
    if (!anyLink) return { guard: all([...new Set(tests.flat())]) || undefined, gaps };
    return { guard: tests.some((test) => test.length === 0) ? undefined : tests.map(all).join(' or '), gaps };
  }

  /** A failure is handled if the workflow has a link for it and the task is not set to fail its parent. */
  private failsTheRun({ name, instance }: WorkflowTask): boolean {
    const isHandled = this.tasks.some(({ links }) =>
      links.some((link) => link.from === name && link.condition !== '' && !wantsSuccess(link)),
    );
    return isYes(text(instance, 'FAIL_PARENT_IF_INSTANCE_FAILS')) || !isHandled;
  }
}
