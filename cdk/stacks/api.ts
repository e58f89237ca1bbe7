import { Aws, Duration, Stack } from 'aws-cdk-lib';
import {
  AuthorizationType,
  EndpointType,
  LambdaIntegration,
  RequestAuthorizer,
  ResponseType,
  RestApi,
} from 'aws-cdk-lib/aws-apigateway';
import { Construct } from 'constructs';
import type { Manifest } from '#model/manifest.ts';
import { apiResources, challenge, UNAUTHORIZED } from '#runs/urls.ts';
import { Domain } from './domain.ts';
import type { Functions } from './functions.ts';

/** One REST API. A few greedy routes lead to the gateway, so it is the same for any number of processes. */
export class Api extends Construct {
  readonly rest: RestApi;
  /** The base URL, with no trailing slash. */
  readonly url: string;

  constructor(
    scope: Construct,
    private readonly manifest: Manifest,
  ) {
    super(scope, 'Api');
    const { name: stageName, domain } = manifest.environment;
    this.rest = new RestApi(this, 'Rest', {
      restApiName: manifest.prefix,
      endpointTypes: [EndpointType.REGIONAL],
      // Every body reaches the gateway as its bytes, whatever its charset.
      binaryMediaTypes: ['*/*'],
      deployOptions: { stageName },
      // That role is one for the whole account, and may be another stack's.
      cloudWatchRole: false,
    });
    this.rest.node.tryRemoveChild('Endpoint');
    // Not taken from the stage: the functions need this URL, and the stage depends on them.
    const own = `${this.rest.restApiId}.execute-api.${Stack.of(this).region}.${Aws.URL_SUFFIX}/${stageName}`;
    this.url = `https://${domain?.name ?? own}`;
    if (domain) new Domain(this, this.rest, domain);
    this.addRefusals();
  }

  leadTo(functions: Functions): void {
    const handler = functions.all.get('authorizer');
    // With no identity source and no cache, the authorizer sees every request, and can allow anonymous ones.
    const authorizer =
      handler &&
      new RequestAuthorizer(this, 'Login', { handler, identitySources: [], resultsCacheTtl: Duration.seconds(0) });
    const gateway = new LambdaIntegration(functions.get('gateway'), { scopePermissionToMethod: false });
    for (const { path, method, authorizer: guarded } of apiResources(this.manifest)) {
      const options = guarded ? { authorizer, authorizationType: AuthorizationType.CUSTOM } : {};
      this.rest.root.resourceForPath(path).addMethod(method, gateway, options);
    }
  }

  /** Formats API Gateway's own error responses like the gateway function's. */
  private addRefusals(): void {
    const { cors } = this.manifest.environment;
    // An origin list cannot be matched here. These bodies are the same for everyone, so any page may read them.
    const responseHeaders: Record<string, string> = cors ? { 'Access-Control-Allow-Origin': "'*'" } : {};
    const refuse = (type: ResponseType, statusCode: string | undefined, error: object, headers = {}): void => {
      this.rest.addGatewayResponse(type.responseType, {
        type,
        statusCode,
        responseHeaders: { ...responseHeaders, ...headers },
        templates: { 'application/json': JSON.stringify({ error }) },
      });
    };
    // API Gateway renames this header when a function sends it.
    refuse(ResponseType.UNAUTHORIZED, '401', UNAUTHORIZED, { 'WWW-Authenticate': `'${challenge(this.manifest)}'` });
    // This is API Gateway's response type for an unknown path.
    refuse(ResponseType.MISSING_AUTHENTICATION_TOKEN, '404', {
      code: 'NotFound',
      message: 'There is nothing at this URL.',
    });
    for (const type of [ResponseType.DEFAULT_4XX, ResponseType.DEFAULT_5XX]) {
      refuse(type, undefined, {
        code: '$context.error.responseType',
        message: 'API Gateway could not pass the request on.',
      });
    }
  }
}
