import middy, { type MiddyfiedHandler } from '@middy/core';
import type { APIGatewayAuthorizerResult } from 'aws-lambda';
import { type AdmissionPlatform, createAdmission } from '../gateway/admission.ts';
import { type GatewayEvent, toRequest } from '../gateway/request.ts';
import { HttpError } from '../gateway/response.ts';

type AuthorizerEvent = GatewayEvent & { readonly methodArn: string };

/**
 * A REST API renames a Lambda's `WWW-Authenticate`, so a browser would never ask for a login. This authorizer rejects
 * exactly the requests that the gateway would answer with 401, and API Gateway then sends that header itself. All
 * others continue to the gateway, which checks again and formats its own errors. Its results must not be cached.
 */
export function createHandler(
  platform: AdmissionPlatform,
): MiddyfiedHandler<AuthorizerEvent, APIGatewayAuthorizerResult> {
  const admit = createAdmission(platform);

  return middy<AuthorizerEvent, APIGatewayAuthorizerResult>({ timeoutEarlyInMillis: 0 }).handler(async (event) => {
    await admit(toRequest(event)).catch((error: unknown) => {
      // API Gateway returns 401 only for this exact message.
      if (error instanceof HttpError && error.status === 401) throw new Error('Unauthorized');
    });
    // The whole stage, since a long path would make an ARN past the 512 characters that a policy allows.
    const [api, stage] = event.methodArn.split('/');
    return {
      principalId: 'caller',
      policyDocument: {
        Version: '2012-10-17',
        Statement: [{ Action: 'execute-api:Invoke', Effect: 'Allow', Resource: `${api}/${stage}/*` }],
      },
    };
  });
}
