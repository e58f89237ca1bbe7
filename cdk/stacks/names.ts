import { Aws, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { type DeployedNames, deployedNames } from '#host/deployed-names.ts';
import type { Manifest } from '#model/manifest.ts';

/** The fixed names, in the account and region of the stack that asks, known or not. */
export function namesIn(scope: Construct, { prefix, environment }: Manifest): DeployedNames {
  const { account, region } = Stack.of(scope);
  return deployedNames({ prefix, environment: { ...environment, account, region } });
}

/**
 * Resources are granted by name rather than by reference, so stacks have no exports that could block a later deploy,
 * and a machine can be granted access to itself.
 */
export function arn(scope: Construct, service: string, resource: string): string {
  const { account, region } = Stack.of(scope);
  return `arn:${Aws.PARTITION}:${service}:${region}:${account}:${resource}`;
}

export function bucketArn(bucket: string): string {
  return `arn:${Aws.PARTITION}:s3:::${bucket}`;
}
