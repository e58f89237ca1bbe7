import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { motoMissing, startMoto } from '#test/support/moto.ts';
import { secretsContract } from '../secrets.contract.ts';
import { awsSecrets } from './secrets.ts';

describe.skipIf(motoMissing)('secrets in Secrets Manager', () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  beforeAll(async () => {
    moto = await startMoto();
  });
  afterAll(() => moto.stop());

  function open() {
    const client = new SecretsManagerClient(moto.config);
    const set = (name, value) =>
      client.send(new CreateSecretCommand({ Name: `demo/prod/${name}`, SecretString: value }));
    return { client, set, secrets: awsSecrets({ project: 'demo', environment: { name: 'prod' } }, client) };
  }

  secretsContract(open);

  test('a changed value shows after a minute', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const { client, secrets, set } = open();
    await set('rotated', 'old');
    await secrets.read({ secret: 'rotated' });
    await client.send(new PutSecretValueCommand({ SecretId: 'demo/prod/rotated', SecretString: 'new' }));
    expect(await secrets.read({ secret: 'rotated' })).toBe('old');
    vi.setSystemTime(Date.now() + 60_001);
    expect(await secrets.read({ secret: 'rotated' })).toBe('new');
  });
});
