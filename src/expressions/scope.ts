import type { SqlValue } from './value.ts';

/** The `$PM…` names that `check` accepts, and that a task therefore gives a value. */
export const BUILT_INS = [
  'PMMappingName',
  'PMSessionName',
  'PMWorkflowName',
  'PMWorkflowRunId',
  'PMFolderName',
  'PMRepositoryServiceName',
  'PMIntegrationServiceName',
] as const;

/** How a mapping variable gathers the values that rows give it. NULLs are ignored, and `count` adds up. */
export type VariableAggregation = 'last' | 'max' | 'min' | 'count';

/** `:LKP.name(…)` or `:SP.name(…)`. */
export interface UnconnectedCall {
  readonly kind: 'lookup' | 'procedure';
  readonly name: string;
  readonly args: readonly SqlValue[];
  /** Inside a conditional: true for the rows that reach the call. For the others the arguments are NULL. */
  readonly when?: SqlValue;
}

/**
 * What a formula sees. Names are matched to the lists in any letter case, so a hook gets the name as listed.
 * A hook's value is a column or a literal, never a subquery. A hook may throw a `Mistake`.
 */
export interface ExpressionScope {
  readonly fields: readonly string[];
  /** There may be more fields than those, of unknown type. Only while checking. */
  readonly open?: boolean;
  field(name: string): SqlValue;

  /** Without their `$$`. A mapping variable is the value that it had when the task began. */
  readonly parameters: readonly string[];
  parameter(name: string): SqlValue;

  /** When the task began, as a key of instants.ts: `2027-02-01 06:00:00.25`. */
  readonly startedAt: string;
  /** `$PMMappingName` and its like, without the `$`. */
  readonly builtIns?: Readonly<Record<string, string>>;

  /** Present where aggregates are allowed. A field outside an aggregate is then that of the group's last row. */
  readonly groupedBy?: readonly string[];

  /** Absent where a formula sees one row alone. */
  readonly rows?: RowHooks;
}

/** What a formula needs of the engine to look beyond its own row. */
export interface RowHooks {
  /** SQL for a number that grows from each row to the next. */
  order(): string;
  /** Computes a value for every row before the formula itself, deals with its failure, and gives its column. */
  stage(value: SqlValue): SqlValue;
  /** Notes that a mapping variable gathers this staged column. */
  assign(variable: string, how: VariableAggregation, column: SqlValue): void;
  call(call: UnconnectedCall): SqlValue;
}
