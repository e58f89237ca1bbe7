import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { CommandError } from '#model/command.ts';
import type { Environment } from '#model/manifest.ts';

const MISSING = [
  'NoSuchBucket',
  'NoSuchKey',
  'ParameterNotFound',
  'ResourceNotFoundException',
  'StateMachineDoesNotExist',
];

/**
 * Does `work` only if the user's AWS credentials are those of the environment's account. AWS's refusals end the
 * command.
 */
export async function inAccount<Result>(
  { name, account, region }: Environment,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    const { Account } = await new STSClient({ region }).send(new GetCallerIdentityCommand());
    if (Account === account) return await work();
    throw new CommandError(
      `Your AWS credentials are for the account ${Account}, but ${name} is in ${account}. Set AWS_PROFILE.`,
    );
  } catch (error) {
    if (!(error instanceof Error && ('$metadata' in error || error.name === 'CredentialsProviderError'))) throw error;
    throw new CommandError(`AWS account ${account} in ${region}: ${error.name}: ${error.message}`);
  }
}

/** For a request's `catch`: turns AWS's "not found" errors into undefined. */
export function unlessMissing(error: Error): undefined {
  if (!MISSING.includes(error.name)) throw error;
}
