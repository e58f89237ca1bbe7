import { isObject, type Json } from '#model/json.ts';

/** The keys and indexes that lead to a value in a definition. */
export type YamlPath = readonly (string | number)[];

/** The diagram of a process or mapping. It is built from the YAML alone, so a definition with errors has one too. */
export interface StepGraph {
  readonly nodes: readonly StepGraphNode[];
  readonly edges: readonly StepGraphEdge[];
}

export interface StepGraphNode {
  /** A step's is its path with dots, as `StepSource.id` is. The others begin with `$`: `$start`, `$end`, `$failure`. */
  readonly id: string;
  /** A `group` is a step that contains others. A `junction` is where branches split or join. */
  readonly shape: 'step' | 'group' | 'terminal' | 'junction';
  /** The key that names the kind of step. */
  readonly kind: string;
  readonly title: string;
  readonly detail?: string;
  /** Its `retry` and `timeout`, in short. */
  readonly note?: string;
  readonly parent?: string;
  /** Set for a step. */
  readonly path?: YamlPath;
}

export interface StepGraphEdge {
  readonly from: string;
  readonly to: string;
  readonly kind: 'next' | 'branch' | 'fault' | 'jump' | 'loop';
  readonly label?: string;
  /** The list and index that a step gets if it is added here. */
  readonly slot?: YamlPath;
}

export function listAt(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A value on one line, without the `=` of a formula. */
export function oneLine(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(oneLine).join(', ');
  if (isObject(value)) return Object.values(value).map(oneLine).join(' · ');
  return String(value ?? '')
    .replace(/^=\s*/, '')
    .replace(/\s+/g, ' ')
    .trim();
}

export function keysOf(value: Json | undefined): string {
  return isObject(value) ? Object.keys(value).join(', ') : oneLine(value);
}

/** The values of whichever of these keys are set, on one line. */
export function pick(value: Json | undefined, ...keys: readonly string[]): string {
  if (!isObject(value)) return oneLine(value);
  const found = keys.map((key) => value[key]).filter(Boolean);
  return found.map(oneLine).join(' · ');
}
