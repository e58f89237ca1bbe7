import { createContext, use } from 'react';
import { useSearchParams } from 'wouter';
import type { Overview } from '../../server/api/project.ts';
import type { DefinitionRef } from '../../server/outline.ts';

export const ProjectContext = createContext<Overview | undefined>(undefined);

/** The project as its files are now. */
export function useProject(): Overview {
  const project = use(ProjectContext);
  if (!project) throw new Error('Pages must be rendered inside the shell.');
  return project;
}

export function isSame(a: DefinitionRef | undefined, b: DefinitionRef | undefined): boolean {
  return a !== undefined && a.kind === b?.kind && a.name === b.name;
}

/** Where in a definition to open it: a step by its id, a line of its file, or a panel. */
export interface Focus {
  /** Distinguishes two definitions with the same name. */
  readonly file?: string;
  readonly step?: string;
  readonly line?: number;
  readonly panel?: string;
}

export function definitionLink({ kind, name }: DefinitionRef, focus: Focus = {}): string {
  return linkWithQuery('/definition', { kind, name, ...focus });
}

/** `file` is from the project's folder. */
export function fileLink(file: string, line?: number): string {
  return linkWithQuery('/source', { file, line });
}

export function linkWithQuery(path: string, query: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return `${path}?${new URLSearchParams(given)}`;
}

export type Query = Readonly<Record<string, string | undefined>>;

/** A page's state is in its URL, so that it can be linked to. An empty value removes that key. */
export function useQuery(): [Query, (change: Query) => void] {
  const [params, setParams] = useSearchParams();
  const query = Object.fromEntries(params);
  const change = (changes: Query): void => {
    const kept = Object.entries({ ...query, ...changes }).flatMap(([key, value]) => (value ? [[key, value]] : []));
    setParams(new URLSearchParams(kept), { replace: true });
  };
  return [query, change];
}
