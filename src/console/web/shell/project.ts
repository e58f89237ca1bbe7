import { createContext, use } from 'react';
import type { Overview } from '../../server/api/project.ts';
import type { Named } from '../../server/outline.ts';

export const ProjectContext = createContext<Overview | undefined>(undefined);

/** The project as its files are now. */
export function useProject(): Overview {
  const project = use(ProjectContext);
  if (!project) throw new Error('Pages are drawn inside the shell.');
  return project;
}

export function isSame(a: Named | undefined, b: Named | undefined): boolean {
  return a !== undefined && a.kind === b?.kind && a.name === b.name;
}

/** Where in a definition to open it: a step by its id, a line of its file, or a panel. */
export interface Focus {
  /** Tells two of one name apart. */
  readonly file?: string;
  readonly step?: string;
  readonly line?: number;
  readonly panel?: string;
}

export function definitionLink({ kind, name }: Named, focus: Focus = {}): string {
  return withQuery('/definition', { kind, name, ...focus });
}

/** `file` is from the project's folder. */
export function fileLink(file: string, line?: number): string {
  return withQuery('/source', { file, line });
}

export function withQuery(path: string, query: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return `${path}?${new URLSearchParams(given)}`;
}
