import type { Manifest } from '#model/manifest.ts';
import { uniqueName } from '#model/resources.ts';

/** The names of an environment's singleton resources. They are fixed, so that commands need not look them up. */
export interface DeployedNames {
  /** The CloudFormation stack of all that `destroy` removes. */
  readonly stack: string;
  /** The stack that outlives it, with the table, the bucket and the logs. */
  readonly dataStack: string;
  readonly table: string;
  readonly bucket: string;
  readonly functionLog: string;
  readonly machineLog: string;
}

/** Leaves room for a suffix in a stack's 128 characters. */
const STACK_STEM = 100;

/** What remains of a bucket name's 63 characters after the account and the longest region. */
const BUCKET_STEM = 35;

export function deployedNames({ prefix, environment }: Pick<Manifest, 'prefix' | 'environment'>): DeployedNames {
  const plain = prefix.replace(/[^A-Za-z0-9-]/g, '-').replace(/^[^A-Za-z]/, 'x$&');
  const stack = uniqueName(prefix, plain, STACK_STEM);
  const stem = uniqueName(prefix, plain.toLowerCase(), BUCKET_STEM);
  return {
    stack,
    // No environment's name has a capital, so this is never another project's stack.
    dataStack: `${stack}-Data`,
    table: prefix,
    // A bucket's name must be unique across all accounts and regions.
    bucket: `${stem}-${environment.account}-${environment.region}`,
    functionLog: `/stepgate/${prefix}`,
    // Under any other path, each group takes room in the account's one small resource policy for logs.
    machineLog: `/aws/vendedlogs/states/${prefix}`,
  };
}

/** The keys of the tags that identify the owner of a stack or a machine. */
export const OWNER_TAGS = { project: 'stepgate:project', environment: 'stepgate:environment' } as const;

export function ownerTags({ project, environment }: Pick<Manifest, 'project' | 'environment'>): Record<string, string> {
  return { [OWNER_TAGS.project]: project, [OWNER_TAGS.environment]: environment.name };
}
