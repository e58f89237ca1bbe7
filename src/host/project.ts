import { statSync } from 'node:fs';
import { type Compilation, compile } from '#compiler/compile.ts';
import { hint } from '#loader/problems/hint.ts';
import { formatProblem, type Problem } from '#loader/problems/problem.ts';
import { localEnvironmentsOf } from '#loader/project.ts';
import { diskFiles, memoryFiles, type ProjectFileSystem } from '#loader/project-files.ts';
import { CommandError, type Options } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';
import { plural } from '#model/words.ts';

type Where = Pick<Options, 'project' | 'env'>;

/** Compiles the project that the options name, whatever its problems. */
export function compileProject({ project: dir, env }: Where, host?: ProjectFileSystem): Compilation {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CommandError(
      `There is no folder ${dir}. Name the folder of definitions with --project, or make one with: stepgate init`,
      2,
    );
  }
  const compilation = compile({ dir, environment: env, host });
  const { environments, broken } = compilation.project;
  if (env !== undefined && !broken && !environments.includes(env)) {
    throw new CommandError(`The project has no environment "${env}".${hint(env, environments)}`, 2);
  }
  return compilation;
}

/** The disk as it would be if this file held this text. */
export function diskWith(file: string, text: string): ProjectFileSystem {
  return {
    ...diskFiles,
    yamlFiles: (dir) => [...new Set([...diskFiles.yamlFiles(dir), file])],
    read: (each) => (each === file ? Buffer.from(text) : diskFiles.read(each)),
  };
}

/** The project's build. If it has errors, the command ends with them. */
export function buildProject(options: Where): Build {
  return buildOf(compileProject(options));
}

export function buildOf({ build, problems }: Compilation): Build {
  if (build) return build;
  throw new CommandError(describeProblems(problems), 1, problemsJson(problems));
}

/** For a project with errors: one with nothing in it, under the project's own names as far as they can be read. */
export function emptyProject({ project: dir, env }: Where, { project, definitions }: Compilation): Compilation {
  const empty = compile({ dir, environment: env, host: memoryFiles(dir, {}) });
  const build = buildOf(empty);
  const isRead = !project.broken && definitions.some(({ kind }) => kind === 'project');
  const manifest = { ...build.manifest, project: project.name };
  return {
    ...empty,
    build: { ...build, manifest, localEnvironments: isRead ? localEnvironmentsOf(project) : undefined },
  };
}

export function describeProblems(problems: readonly Problem[]): string {
  const counts = (['error', 'warning'] as const).flatMap((severity) => {
    const count = problems.filter((problem) => problem.severity === severity).length;
    return count === 0 ? [] : [plural(count, severity)];
  });
  return [...problems.map(formatProblem), `${counts.join(', ') || 'No problems'}.`].join('\n\n');
}

export function problemsJson(problems: readonly Problem[]): { problems: Omit<Problem, 'excerpt'>[] } {
  return { problems: problems.map(({ excerpt: _excerpt, inTest: _inTest, ...problem }) => problem) };
}
