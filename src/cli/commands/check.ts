import { compileProject, describeProblems, problemsJson } from '#host/project.ts';
import { isError } from '#loader/problems/problem.ts';
import type { Command } from '../command.ts';

export default {
  run(_args, options) {
    const { problems } = compileProject(options);
    return { json: problemsJson(problems), text: describeProblems(problems), failed: problems.some(isError) };
  },
} satisfies Command;
