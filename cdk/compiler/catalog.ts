import type { Field } from '../../lambdas/runtime/model/fields.ts';
import type { Machine, Manifest, Process, Task, Use } from '../../lambdas/runtime/model/manifest.ts';
import type { TaskPlan } from '../../lambdas/runtime/model/plan.ts';
import type { FunctionId } from '../../lambdas/runtime/model/resources.ts';
import type { ColumnType } from '../../lambdas/runtime/model/transform/types.ts';
import type { Connection } from './connections/connection-type.ts';
import type { Connector } from './connections/connector.ts';
import type { ProjectScope } from './formula/scope.ts';
import type { Host } from './load/host.ts';
import type { Site } from './load/site.ts';
import type { CompiledMapping } from './mapping/mapping.ts';
import type { Publication } from './process/machine-state.ts';
import type { Project } from './project.ts';
import type { Registry } from './registry.ts';
import type { SecretFlows } from './secret-flows.ts';

/** All that one definition can know of the others. */
export interface Catalog {
  readonly project: Project;
  readonly host: Host;
  readonly lookups: Manifest['lookups'];
  readonly formulas: ProjectScope;
  readonly connectors: Registry<Connector>;
  readonly connections: Registry<Connection>;
  readonly mappings: Registry<CompiledMapping>;
  /** Tasks, and mappings under their own names. */
  readonly tasks: Registry<CompiledTask>;
  readonly processes: Registry<CompiledProcess>;
  readonly secrets: SecretFlows;
  /** Told of each step, with the fields that its formulas see. */
  readonly onStep?: (
    site: Site,
    fields: readonly { readonly name: string; readonly type: Field | ColumnType }[],
  ) => void;
  /** Records that a function is needed, and opens these connections. The stack's functions and grants follow from it. */
  use(id: FunctionId, ...uses: readonly Use[]): void;
}

export interface CompiledTask {
  readonly task: Task;
  readonly plan: TaskPlan;
  /** The machine that `task.machine` names. Tasks may share one. */
  readonly machine: Machine;
}

export interface CompiledProcess {
  readonly process: Process;
  /** By machine name: its own, and that of its `onFailure`. */
  readonly machines: Readonly<Record<string, Machine>>;
  /** The longest that a run can take. */
  readonly seconds: number;
  /** The codes that a run can fail with. */
  readonly raises: readonly string[];
  readonly published: readonly Publication[];
  readonly site: Site;
}
