import { statSync } from 'node:fs';
import { type Compilation, compile } from '#compiler/compile.ts';
import { hint } from '#loader/problems/hint.ts';

export interface DeployTarget {
  /** The folder of definitions. */
  readonly dir: string;
  /** Default: the only environment that has an account. */
  readonly environment?: string;
}

/** The requested folder or environment does not exist, or is ambiguous. */
export class AmbiguousTarget extends Error {}

/** The environment of a project that names no account. Its stack goes wherever the CDK's credentials lead. */
const ANY_ACCOUNT = 'default';

/** Compiles a project by the rules for AWS, whether its environment names an account or not. */
export function compileForAws({ dir, environment }: DeployTarget): Compilation {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new AmbiguousTarget(`There is no folder ${dir}.`);
  const first = compile({ dir, environment: environment ?? ANY_ACCOUNT, deployed: true });
  const { environments, accounts, broken } = first.project;
  if (environment === undefined) {
    if (accounts.length > 1) throw new AmbiguousTarget(`Say which environment: ${accounts.join(' or ')}.`);
    return accounts.length === 0 ? first : compile({ dir, environment: accounts[0] });
  }
  if (broken || environments.includes(environment)) return first;
  throw new AmbiguousTarget(`The project has no environment "${environment}".${hint(environment, environments)}`);
}
