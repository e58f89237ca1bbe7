import path from 'node:path';
import type { Compilation } from '#compiler/compile.ts';
import type { Definition, DefinitionKind } from '#loader/load.ts';
import type { Problem } from '#loader/problems/problem.ts';
import { usersOf } from './uses.ts';

export interface DefinitionRef {
  readonly kind: DefinitionKind;
  readonly name: string;
}

/** A definition, as lists show it. */
export interface DefinitionEntry extends DefinitionRef {
  readonly description?: string;
  /** A connection's or a task's. */
  readonly type?: string;
  /** From the project's folder, with `/`. */
  readonly file: string;
  readonly line: number;
  readonly usedBy: readonly DefinitionRef[];
}

/** Its `file` is from the project's folder. */
export interface ProjectProblem extends Problem {
  /** The definition that it is in, if that has a name. */
  readonly within?: DefinitionRef;
}

/** Makes a path relative to the project's folder. It may be absolute, or as problems and machines give it. */
export function inProject(project: string, file: string): string {
  return path.relative(project, path.resolve(file)).replaceAll(path.sep, '/');
}

export function definitionEntries(compilation: Compilation, project: string): DefinitionEntry[] {
  const users = usersOf(compilation);
  return compilation.definitions.map((definition) => {
    const { kind, name, description, keys, site } = definition;
    const type = typeof keys?.type === 'string' ? keys.type : undefined;
    const usedBy = [...(users.get(definition) ?? [])].map(named);
    return { kind, name, description, type, file: inProject(project, site.file.path), line: site.line, usedBy };
  });
}

export function problemsOf({ problems, definitions }: Compilation, project: string): ProjectProblem[] {
  return problems.map((problem) => {
    const within = definitions.find(({ site }) => site.file.name === problem.file && site.spansLine(problem.line));
    return { ...problem, file: inProject(project, problem.file), within: within && named(within) };
  });
}

function named({ kind, name }: Definition): DefinitionRef {
  return { kind, name };
}
