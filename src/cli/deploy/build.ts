import { AmbiguousTarget, compileForAws } from '#cdk/target.ts';
import { buildOf } from '#host/project.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { CommandError, type Options } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';

type Where = Pick<Options, 'project' | 'env'>;

/** The build for AWS: of the environment that is named, else of the only one with an account, else for any account. */
export function buildForAws({ project, env }: Where): Build {
  try {
    const compilation = compileForAws({ dir: project, environment: env });
    const build = buildOf(compilation);
    for (const warning of compilation.problems) console.error(`${formatProblem(warning)}\n`);
    return build;
  } catch (error) {
    throw error instanceof AmbiguousTarget ? new CommandError(error.message, 2) : error;
  }
}

/** As `buildForAws`, but the environment must have an account. */
export function buildForAccount(options: Where): Build {
  const build = buildForAws(options);
  if (build.manifest.environment.account) return build;
  const which = options.env ? `The environment ${options.env} has no account.` : 'No environment has an account.';
  throw new CommandError(
    `${which} Give the project one:\n\n  environments:\n    ${options.env ?? 'prod'}: { account: "123456789012", region: eu-west-1 }`,
    2,
  );
}
