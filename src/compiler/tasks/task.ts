import { z } from 'zod';
import { inEnvironment } from '#loader/environment-overrides.ts';
import { parse } from '#loader/parse.ts';
import type { ParsedDefinition } from '#loader/registry.ts';
import type { Site } from '#loader/site.ts';
import { compilePartition, type Placement } from '#mappings/check/placement.ts';
import { mapValues } from '#model/collections.ts';
import type { Fields } from '#model/fields.ts';
import type { Task } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import { keepsState, type TaskPlan, type TaskWork } from '#model/plan.ts';
import { functionId, STAGE } from '#model/resources.ts';
import { withSecretsByName } from '#model/secret-fields.ts';
import type { Catalog, CompiledTask } from '../catalog.ts';
import { dmask } from './dmask.ts';
import { drs } from './drs.ts';
import { dss } from './dss.ts';
import { mct } from './mct.ts';
import { pcs } from './pcs.ts';
import { taskMachine } from './task-machine.ts';
import type { CompiledWork, TaskType } from './task-type.ts';

export const TASK_TYPES = { MCT: mct, DSS: dss, DRS: drs, DMASK: dmask, PCS: pcs };

type TypeName = keyof typeof TASK_TYPES;

const taskHead = z.object({
  type: z.enum(Object.keys(TASK_TYPES) as TypeName[]).describe('What the task does.'),
});

/** A task, or a mapping under its own name. */
export function compileTask(definition: ParsedDefinition, catalog: Catalog): CompiledTask | undefined {
  const { kind, name, keys, site } = definition;
  if (kind === 'mapping') {
    const mapping = catalog.mappings.get(name);
    return (
      mapping &&
      placeTask(definition, 'MCT', { work: { mapping: mapping.plan, values: {} }, mapping, uses: [] }, {}, catalog)
    );
  }
  const variant = inEnvironment(keys, site, catalog.project, ({ type: written, ...rest }, at) => {
    const type = parse(taskHead, { type: written }, at)?.type;
    const own = type && parse<z.ZodObject>(TASK_TYPES[type].schema, rest, at);
    return own && { type, own };
  });
  if (!variant) return undefined;
  const type: TaskType = TASK_TYPES[variant.keys.type];
  const compiled = type.compile(variant.keys.own, name, variant.site, catalog);
  return (
    compiled && placeTask({ ...definition, site: variant.site }, variant.keys.type, compiled, variant.keys.own, catalog)
  );
}

/** Decides what runs the task: a function or a job, whole or in parts. */
function placeTask(
  { name, description, site }: { name: string; description?: string; site: Site },
  type: Task['type'],
  { work, mapping, uses: ownUses }: CompiledWork,
  placement: Placement,
  catalog: Catalog,
): CompiledTask | undefined {
  const requested = placement.partition ?? mapping?.placement.partition;
  const partition =
    requested &&
    mapping &&
    compilePartition(requested, (placement.partition ? site : mapping.site).at('partition'), mapping);
  if (requested && !partition) return undefined;

  const uses = [...(mapping?.uses ?? []), ...ownUses];
  const id = functionId(
    'run-task',
    uses.some(({ connection }) => catalog.connections.get(connection)?.spec.private),
  );
  // The list of the files to distribute goes through the stage.
  catalog.use(id, ...uses, ...(partition && partition.key === undefined ? [{ connection: STAGE, writes: true }] : []));
  const job = (placement.runner ?? mapping?.placement.runner) === 'large' || (mapping?.needsJdk ?? false);
  const plan: TaskPlan = { name, function: id, job, partition, ...work };
  const { name: machineName, machine } = taskMachine(plan, catalog.project.prefix);
  const direct = job || partition ? undefined : id;
  return {
    task: {
      kind: 'task',
      type,
      name,
      description,
      machine: machineName,
      mode: 'STANDARD',
      input: catalog.secrets.inputOf(
        { kind: 'task', name },
        withSecretsByName(work.workflow?.parameters ?? inputOf(work)),
      ),
      direct,
      keepsState: keepsState(plan),
      stages: uses.some(({ connection }) => connection === STAGE),
    },
    plan,
    machine,
  };
}

/** The parameters as a caller sees them. A default is shown only if no value resolved at run time can override it. */
function inputOf({ mapping, values, parameterFile }: TaskWork): Fields {
  return mapValues(mapping?.parameters ?? {}, ({ default: initial, required, ...field }, name) => {
    const given = own(values, name);
    if (given !== undefined) return given === null ? field : { ...field, default: given };
    return parameterFile || mapping?.kept.includes(name) ? field : { ...field, required, default: initial };
  });
}
