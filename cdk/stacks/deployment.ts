import { ManagedPolicy, PermissionsBoundary } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { deployedNames, ownerTags } from '#host/deployed-names.ts';
import type { Build } from '#model/manifest.ts';
import { DataStack } from './data.ts';
import { ServiceStack } from './service.ts';

/** The two stacks of one build. */
export class Deployment extends Construct {
  readonly data: DataStack;
  readonly service: ServiceStack;

  constructor(scope: Construct, id: string, build: Build) {
    super(scope, id);
    const { account, region, permissionsBoundary: boundary } = build.manifest.environment;
    const names = deployedNames(build.manifest);
    const shared = { env: { account, region }, tags: ownerTags(build.manifest) };
    this.data = new DataStack(this, 'Data', build, {
      ...shared,
      stackName: names.dataStack,
      description: 'The files, runs and logs of a Stepgate project',
    });
    this.service = new ServiceStack(this, 'Service', build, {
      ...shared,
      stackName: names.stack,
      description: 'The API, state machines and functions of a Stepgate project',
    });
    this.service.addStackDependency(this.data);
    if (boundary) {
      const policy = boundary.startsWith('arn:')
        ? ManagedPolicy.fromManagedPolicyArn(this.service, 'Boundary', boundary)
        : ManagedPolicy.fromManagedPolicyName(this.service, 'Boundary', boundary);
      PermissionsBoundary.of(this.service).apply(policy);
    }
  }
}
