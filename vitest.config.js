import { defineConfig } from 'vitest/config';

/** Whatever a test starts, the AWS SDK and the CDK stay on this machine. */
const offline = {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_REGION: 'eu-west-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_NOTICES: 'false',
};

export default defineConfig({
  test: {
    include: ['{cdk,lambdas,src,test}/**/*.test.ts'],
    env: { ...offline, NO_COLOR: '1' },
    // Many tests wait for a server or a command, so no core is kept free.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
