import type { Field } from '#model/fields.ts';
import type { SecretRef } from '#model/manifest.ts';
import type { Cause } from './causes.ts';
import type { Written } from './dataflow/dataflow.ts';
import type { ConnectionSettings } from './informatica-cloud/connectors/settings.ts';
import type { CloudObject } from './informatica-cloud/mappings/entry.ts';
import type { Store } from './informatica-cloud/mappings/store.ts';
import type { SourceFile } from './source.ts';
import type { WrittenStep } from './steps.ts';

export type { Written };

/**
 * The last three have no definition of their own, and are inlined where they are used. A `type` is a process object.
 */
export type AssetKind =
  | 'process'
  | 'taskflow'
  | 'connector'
  | 'connection'
  | 'lookup'
  | 'mapping'
  | 'task'
  | 'type'
  | 'mapplet'
  | 'parameters';

/** Recognises and reads one kind of export file. */
export interface ExportFormat {
  /** The assets in a file, or undefined if the file is of another kind. It may throw `Skip`. */
  read(source: SourceFile): readonly Asset[] | undefined;
}

/** Something in an export that becomes a definition. */
export interface Asset {
  readonly kind: AssetKind;
  /** As the export has it. The definition's name is this, made valid and unique. */
  readonly name: string;
  /** Other names by which assets refer to it. */
  readonly aliases?: readonly string[];
  /** Default: what the package's manifest says of the file. */
  readonly guid?: string;
  /** Default: the file's folders below `Explore`. */
  readonly folder?: readonly string[];
  /** It may throw `Skip`. It is called again if an asset that it has looked up is skipped later. */
  convert(context: ImportContext): Converted;
}

export interface Converted {
  /** They share one file. A further one takes its name from `context.reserve`. */
  readonly definitions: Written[];
  readonly offers?: Offers;
  /**
   * Changes a definition in place so that a `check` error becomes a reported gap, and returns whether it could. It is
   * called for each error of a compilation. If it repairs none of them, the asset is skipped.
   */
  repair?(flaw: CompileError): boolean;
}

export interface CompileError {
  /** The keys and indexes that lead to the error, within its definition. */
  readonly path: readonly (string | number)[];
  readonly code: string;
  readonly message: string;
}

/** What other assets need to know. Each record is keyed by the names in the export. */
export interface Offers {
  /** Of a connector or a connection. */
  readonly actions?: Readonly<Record<string, Signature>>;
  /** Of a connector or a connection: the types that `Connection:Object` names. Of a `type`: itself. */
  readonly objects?: Readonly<Record<string, Field>>;
  /** Of a connection: the trigger that each of its event sources is. */
  readonly events?: Readonly<Record<string, Written>>;
  /** Of a process; or of a task, whose `input` is its parameters, without `$$`. */
  readonly signature?: Signature;
  /** Of one of Informatica's connectors: what an app connection to it becomes. `context` is that connection's. */
  connect?(settings: ConnectionSettings, context: ImportContext): Connected;
  /** Of a connection of Data Integration. */
  readonly store?: Store;
  /** For a Cloud mapping or mapplet: its transformations, which are bound separately wherever it is used. */
  readonly graph?: CloudObject;
  /** Of a parameter file. */
  readonly text?: string;
}

export interface Connected {
  /** All of the connection but its kind, name and description. */
  readonly keys: Written;
  readonly offers?: Offers;
}

export interface Signature {
  readonly name: string;
  readonly input: Members;
  readonly output: Members;
  /** Of a process: it answers its caller before it ends. */
  readonly repliesEarly?: boolean;
  /** For an action that takes several steps: those steps. `given` is its `with`, and the outputs go to `into`. */
  steps?(given: Written, into: string, caller: ImportContext): WrittenStep[];
}

export type Members = Readonly<Record<string, { readonly name: string; readonly field: Field }>>;

/** Another asset of the import, converted. */
export interface Dependency extends Converted {
  readonly name: string;
}

export interface Reference {
  readonly guid?: string | undefined;
  readonly name?: string | undefined;
}

/** What an asset is given while it is converted. */
export interface ImportContext {
  /** The name that its definition must have. */
  readonly name: string;
  /**
   * Finds an asset by GUID, else by name, preferring the nearest in the export. `process` finds taskflows too.
   * Undefined if it is not in the export, was skipped, or is a circular reference.
   */
  find(kind: AssetKind, reference: Reference): Dependency | undefined;
  /** Whether the export holds such an asset. It converts nothing. */
  has(kind: AssetKind, reference: Reference): boolean;
  /** Like `find`, but if the asset is missing it records a gap and returns the gap's text. */
  need(kind: AssetKind, reference: Reference): Dependency | string;
  /** A valid name for a further definition, which no other has. The same preferred name gives the same name. */
  reserve(kind: AssetKind, preferred: string): string;
  /**
   * The name of a definition that several assets may ask for, such as a connection that the export only names. It is
   * made once, in a file of its own, and must pass `check`.
   */
  share(kind: AssetKind, preferred: string, make: (name: string) => Written): string;
  /** What the package's manifest calls an asset, which need not be in the export. */
  listedAs(guid: string): string | undefined;
  /** A unique secret reference for one of a connection's credentials. The report tells the user to set it. */
  secret(connection: string, name: string): SecretRef;
  /**
   * Records behaviour that is lost or left to do, which makes the asset `partial`. Returns `text` with credentials
   * redacted.
   */
  gap(cause: Cause, text: string): string;
  /** Records an informational note: no behaviour is lost. */
  remark(cause: Cause, text: string): void;
}

/** Thrown when a file or an asset cannot be converted at all. */
export class Skip extends Error {
  constructor(
    override readonly cause: Cause,
    message: string,
  ) {
    super(message);
  }
}
