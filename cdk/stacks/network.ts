import { Aws } from 'aws-cdk-lib';
import { CfnSecurityGroup } from 'aws-cdk-lib/aws-ec2';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { Environment } from '#model/manifest.ts';
import { allow } from './statements.ts';

const INTERFACES = ['CreateNetworkInterface', 'DeleteNetworkInterface', 'DescribeNetworkInterfaces', 'DescribeSubnets'];

/** The environment's network, by its ids alone: synth looks nothing up. */
export class Network extends Construct {
  readonly vpcId: string;
  readonly subnetIds: string[];
  readonly securityGroupIds: string[];

  constructor(scope: Construct, { vpc, subnets, securityGroups }: NonNullable<Environment['network']>) {
    super(scope, 'Network');
    this.vpcId = vpc;
    this.subnetIds = [...subnets];
    const groupDescription = 'Steps that use private connections. Nothing comes in.';
    this.securityGroupIds = securityGroups
      ? [...securityGroups]
      : [new CfnSecurityGroup(this, 'Steps', { vpcId: vpc, groupDescription }).attrGroupId];
  }

  /** Lambda joins the VPC with the function's own role, and these actions support only the resource `*`. */
  functionGrants(): PolicyStatement[] {
    return allow(ec2(...INTERFACES, 'AssignPrivateIpAddresses', 'UnassignPrivateIpAddresses'), ['*']);
  }

  jobGrants(): PolicyStatement[] {
    // A shared subnet, and so the interface in it, may be another account's.
    const interfaces = `arn:${Aws.PARTITION}:ec2:${Aws.REGION}:*:network-interface/*`;
    return [
      ...allow(ec2(...INTERFACES, 'DescribeDhcpOptions', 'DescribeSecurityGroups', 'DescribeVpcs'), ['*']),
      ...allow(ec2('CreateNetworkInterfacePermission'), [interfaces], {
        StringEquals: { 'ec2:AuthorizedService': 'codebuild.amazonaws.com' },
      }),
    ];
  }
}

function ec2(...actions: string[]): string[] {
  return actions.map((action) => `ec2:${action}`);
}
