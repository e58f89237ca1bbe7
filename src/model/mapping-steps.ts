import type { ColumnType } from './column-types.ts';
import type { FileFormat, FormulaHandling, IfExists } from './files.ts';
import type { Json } from './json.ts';
import { matchName } from './names.ts';

/** In the transformation language. It becomes SQL when the task runs, since only then has every field a type. */
export type Formula = string;

/** A value that is handed to an action, a procedure or a statement. */
export type Argument =
  | { readonly literal: Json }
  | { readonly formula: Formula }
  | { readonly list: readonly Argument[] }
  | { readonly map: Arguments };
export type Arguments = Readonly<Record<string, Argument>>;

export interface TypedName {
  readonly name: string;
  readonly type: ColumnType;
}

/** The rows of an earlier step, by its place among the steps. */
export interface Link {
  readonly step: number;
  /** One group of a `route`. */
  readonly group?: string;
}

export const DEFAULT_GROUP = 'default';

export interface DeclaredField {
  readonly name: string;
  /** What the source calls it. */
  readonly column: string;
  /** Absent where it keeps the source's. */
  readonly type?: ColumnType;
  readonly dateFormat?: string;
  readonly width?: number;
  /** Where in a line of fixed width it begins, from 1. Absent where it follows the fields before it. */
  readonly at?: number;
  /** COBOL's description of a number's digits and sign. */
  readonly picture?: string;
}

export interface Declarations {
  readonly fields: readonly DeclaredField[];
  /** The source's other columns are left out. */
  readonly only: boolean;
  readonly dateFormat?: string;
  readonly decimalSeparator?: '.' | ',';
  readonly currency?: string;
}

export interface FileLayout
  extends Pick<FileFormat, 'format' | 'delimiter' | 'quote' | 'escape' | 'header' | 'skip' | 'footer' | 'encoding'> {
  readonly sheet?: string;
  /** The character that stands for NULL in a file of fixed width. */
  readonly nullAs?: string;
}

export interface FileSource extends Declarations, FileLayout, Pick<FileFormat, 'repeatedHeaders' | 'subtotals'> {
  readonly kind: 'file';
  readonly connection: string;
  readonly path: Formula;
  /** `path` is written with `*` or `?`. */
  readonly wildcard?: true;
  readonly fileNameAs?: string;
  /** `path` is a file with the path of a file on each line. */
  readonly list?: boolean;
  readonly trim?: 'both' | 'end' | 'none';
  /** A line of fixed width may end before or within a number or a date. */
  readonly shortLines?: boolean;
}

export interface DatabaseSource extends Declarations {
  readonly kind: 'database';
  readonly connection: string;
  readonly query: { readonly table: Formula } | { readonly sql: string; readonly params: Arguments };
  /** `fields` names the columns in their order, whatever the query calls them. */
  readonly byPosition?: boolean;
  readonly before?: readonly string[];
  readonly after?: readonly string[];
}

export interface CallSource extends Declarations, ActionCall {
  readonly kind: 'call';
}

export interface EmptySource extends Declarations {
  readonly kind: 'empty';
  readonly rows: number;
}

export type Source = FileSource | DatabaseSource | CallSource | EmptySource;

/** Has a read take only what earlier runs have not. */
export interface Incremental {
  /** The field that grows. */
  readonly column: string;
  /** Absent for the table's primary key, or else all fields. */
  readonly keys?: readonly string[] | undefined;
  /** The mapping's parameter that tells the source from where on rows are wanted. */
  readonly parameter?: string | undefined;
  /** Absent for an hour. */
  readonly lookBack?: { readonly seconds: number } | { readonly numbers: number } | undefined;
}

export interface ActionCall {
  readonly connection: string;
  readonly action: string;
  readonly with: Arguments;
}

export const COMPARISONS = ['=', '!=', '<', '<=', '>', '>='] as const;
export type Comparison = (typeof COMPARISONS)[number];

export interface Condition {
  readonly theirs: string;
  readonly is: Comparison;
  readonly ours: Formula;
}

export const ON_MULTIPLE = ['fail', 'first', 'last', 'all'] as const;

export interface LookupSource {
  readonly source: Source;
  readonly onMultiple: (typeof ON_MULTIPLE)[number];
  readonly matchNulls?: boolean;
  /** Finding nothing for any row is no cause for a warning. */
  readonly expectMisses?: boolean;
}

export interface TargetField {
  readonly name: string;
  readonly formula: Formula;
  readonly width?: number;
}

/** `fields` is absent where all are written, but for those in `exclude`. */
export interface Selection {
  readonly fields?: readonly TargetField[];
  readonly exclude: readonly string[];
}

export interface FileTarget extends Selection, Omit<FileLayout, 'skip' | 'footer'> {
  readonly kind: 'file';
  readonly connection: string;
  readonly path: Formula;
  readonly ifExists: IfExists;
  readonly lineBreaks?: boolean;
  readonly formulas?: FormulaHandling;
  readonly newline: '\n' | '\r\n';
  readonly dateFormat?: string;
  readonly decimalSeparator?: '.' | ',';
}

export const WRITE_MODES = ['insert', 'upsert', 'update', 'delete', 'replace'] as const;
export type WriteMode = (typeof WRITE_MODES)[number];

export interface TableTarget extends Selection {
  readonly kind: 'table';
  readonly connection: string;
  readonly table: Formula;
  readonly mode: WriteMode;
  /** Absent for the table's primary key. */
  readonly keys?: readonly string[];
  /** Gives each row's `DD_INSERT`, `DD_UPDATE`, `DD_DELETE` or `DD_REJECT`. */
  readonly strategy?: Formula;
  readonly allowEmpty: boolean;
  readonly create: boolean;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface Derived {
  readonly name: string;
  readonly formula: Formula;
  /** Absent where it is the formula's. */
  readonly type?: ColumnType;
}

export interface SortKey {
  readonly field: string;
  readonly descending: boolean;
  readonly nullsFirst?: boolean;
}

export const MASK_RULES = [
  'key',
  'email',
  'phone',
  'ssn',
  'card',
  'name',
  'date',
  'number',
  'hash',
  'redact',
  'null',
] as const;
export type MaskRule = (typeof MASK_RULES)[number];

/** A program that takes rows and makes rows, in a process of its own. */
export interface Snippet {
  readonly output: readonly TypedName[];
}

/** What each kind of step is told. The compiler and `run-task` each have a table with these keys. */
export interface StepKeys {
  read: { readonly source: Source; readonly incremental?: Incremental };
  derive: { readonly variables: readonly Derived[]; readonly fields: readonly Derived[] };
  filter: { readonly condition: Formula };
  route: { readonly groups: Readonly<Record<string, Formula>> };
  lookup:
    | (LookupSource & { readonly on: readonly Condition[]; readonly adds?: readonly string[]; readonly prefix: string })
    | {
        readonly call: ActionCall;
        readonly adds: readonly (TypedName & { readonly output: string })[];
        readonly concurrency: number;
        /** The action changes nothing, so a preview may call it. */
        readonly harmless: boolean;
        /** Making a call twice comes to the same as once. */
        readonly repeatable: boolean;
      };
  join: {
    readonly with: Link;
    readonly on: readonly Condition[];
    readonly type: 'inner' | 'left' | 'right' | 'full';
    readonly prefix: string;
  };
  aggregate: { readonly by: readonly string[]; readonly fields: readonly Derived[] };
  sort: { readonly keys: readonly SortKey[] };
  /** No `by`: all fields. */
  distinct: { readonly by: readonly string[] };
  /** `ownListed`: the step's own rows are among `with`, and so do not come first. */
  union: { readonly with: readonly Link[]; readonly ownListed: boolean };
  rank: {
    readonly by: readonly string[];
    readonly order: readonly SortKey[];
    readonly top?: number;
    readonly as: string;
  };
  normalize: { readonly index?: string } & (
    | { readonly fields: Readonly<Record<string, readonly string[]>> }
    | { readonly each: Formula; readonly as: string }
  );
  sequence: { readonly field: string; readonly start: number; readonly counter?: string; readonly shared?: boolean };
  /** Each new name with the old one. */
  rename: { readonly names: Readonly<Record<string, string>> };
  todo: { readonly reason: string };
  procedure: {
    readonly connection: string;
    readonly procedure: string;
    readonly args: Arguments;
    readonly repeatable?: boolean;
  };
  /** `classes` holds each class file in base64, by name. It is absent if the project was built without a JDK. */
  java: Snippet & { readonly input: readonly TypedName[]; readonly classes?: Readonly<Record<string, string>> };
  /** `code` is the user's module, bundled as CommonJS. */
  script: Snippet & { readonly file: string; readonly code: string };
  mask: { readonly rules: Readonly<Record<string, MaskRule>> };
  write: { readonly target: FileTarget | TableTarget };
}

export type StepKind = keyof StepKeys;

export type StepPlan<Kind extends StepKind = StepKind> = {
  [Each in Kind]: {
    readonly kind: Each;
    /** Its `name`, or else its kind and number. */
    readonly label: string;
    /** Absent for a `read`. */
    readonly from?: Link;
    readonly keys: StepKeys[Each];
  };
}[Kind];

/** All the steps whose rows a step takes. */
export function linksOf(step: StepPlan): Link[] {
  const others = step.kind === 'join' || step.kind === 'union' ? [step.keys.with].flat() : [];
  return step.from ? [step.from, ...others] : others;
}

/**
 * The name under which a join or lookup adds one of the other side's fields. Where ours has that name too, it gets the
 * prefix; or it is left out, if the condition holds it equal to one of ours.
 */
export function addedName(
  theirs: string,
  ours: readonly string[],
  on: readonly Condition[],
  prefix: string,
): string | undefined {
  if (matchName(theirs, ours) === undefined) return theirs;
  const equated = on.filter(({ is }) => is === '=').map((condition) => condition.theirs);
  return matchName(theirs, equated) === undefined ? prefix + theirs : undefined;
}
