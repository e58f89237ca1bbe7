import { isError } from '../../cdk/compiler/problems/problem.ts';
import type { Command } from '../command.ts';
import { compileProject, describeProblems, problemsJson } from '../project.ts';

export default {
  run(_args, options) {
    const { problems } = compileProject(options);
    return { json: problemsJson(problems), text: describeProblems(problems), failed: problems.some(isError) };
  },
} satisfies Command;
