import { type Conditions, type IPrincipal, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';

/** The CDK spreads a large role over several policies, but never splits a statement. */
const PER_STATEMENT = 12;

export function allow(actions: string[], resources: readonly string[], conditions?: Conditions): PolicyStatement[] {
  return inBatches(resources).map((batch) => new PolicyStatement({ actions, resources: batch, conditions }));
}

export function roleWith(
  grants: readonly PolicyStatement[],
  scope: Construct,
  id: string,
  assumedBy: IPrincipal,
): Role {
  const role = new Role(scope, id, { assumedBy });
  for (const grant of grants) role.addToPolicy(grant);
  return role;
}

/** Deduplicates and sorts the values, so that the order of definitions does not affect the template. */
export function inBatches(values: readonly string[]): string[][] {
  const sorted = [...new Set(values)].sort();
  return Array.from({ length: Math.ceil(sorted.length / PER_STATEMENT) }, (_, index) =>
    sorted.slice(index * PER_STATEMENT, (index + 1) * PER_STATEMENT),
  );
}

/**
 * The maximum number of folders or secrets that one grant names. With that many of each kind, a role is as large as IAM
 * lets it be.
 */
const MAX_NAMED = 80;

/** The patterns themselves or, if they are too many, the deepest folders that hold them all. */
export function withinLimit(patterns: readonly string[]): string[] {
  const paths = patterns.map((pattern) => pattern.split('/'));
  for (let depth = Math.max(1, ...paths.map(({ length }) => length)); ; depth--) {
    const cut = new Set(paths.map((path) => (path.length > depth ? [...path.slice(0, depth), '*'] : path).join('/')));
    if (cut.size <= MAX_NAMED || depth === 1) return [...cut];
  }
}
