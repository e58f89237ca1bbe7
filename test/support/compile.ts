import { expect } from 'vitest';
import { compile } from '#compiler/compile.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { memoryFiles } from '#loader/project-files.ts';

/** Compiles one YAML text, or `{ path: content }`, without touching the disk. */
export function compileText(files, environment = 'local') {
  const dir = process.cwd();
  return compile({
    dir,
    environment,
    host: memoryFiles(dir, typeof files === 'string' ? { 'main.yaml': files } : files),
  });
}

/** The build of definitions that must have no error. */
export function buildText(files, environment = 'local') {
  const { build, problems } = compileText(files, environment);
  if (!build) throw new Error(problems.map(formatProblem).join('\n\n'));
  return build;
}

/** The one problem of definitions that must have exactly one, with the text that it underlines as `marked`. */
export function onlyProblem(files, environment = 'local') {
  const { problems } = compileText(files, environment);
  expect(problems.map(formatProblem)).toHaveLength(1);
  const [{ excerpt, ...problem }] = problems;
  return { ...problem, marked: excerpt.text.slice(problem.column - 1, problem.column - 1 + excerpt.length) };
}
