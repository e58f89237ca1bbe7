import { CfnOutput, Stack } from 'aws-cdk-lib';
import { DomainName, EndpointType, type RestApi, SecurityPolicy } from 'aws-cdk-lib/aws-apigateway';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { CfnRecordSet } from 'aws-cdk-lib/aws-route53';
import { Construct } from 'constructs';
import type { Environment } from '#model/manifest.ts';

/** A host name of the user's own, with no stage in its paths. */
export class Domain extends Construct {
  constructor(scope: Construct, api: RestApi, { name, certificate, hostedZone }: NonNullable<Environment['domain']>) {
    super(scope, 'Domain');
    const domain = new DomainName(this, 'Name', {
      domainName: name,
      certificate: Certificate.fromCertificateArn(this, 'Certificate', certificate),
      endpointType: EndpointType.REGIONAL,
      securityPolicy: SecurityPolicy.TLS_1_2,
      mapping: api,
    });
    const { domainNameAliasDomainName: dnsName, domainNameAliasHostedZoneId: hostedZoneId } = domain;
    if (hostedZone) {
      new CfnRecordSet(this, 'Record', {
        hostedZoneId: hostedZone,
        name,
        type: 'A',
        aliasTarget: { dnsName, hostedZoneId },
      });
    } else {
      new CfnOutput(Stack.of(this), 'DomainTarget', { value: dnsName, description: `What ${name} has to point at` });
    }
  }
}
