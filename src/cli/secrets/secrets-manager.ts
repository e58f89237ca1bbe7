import {
  CreateSecretCommand,
  DescribeSecretCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { unlessMissing } from '#host/deployed/account.ts';
import type { Manifest } from '#model/manifest.ts';
import { secretId } from '#platform/secrets.ts';
import type { SecretStore } from './store.ts';

/** Listing needs no right to read a value. */
export function secretsManagerStore(manifest: Manifest): SecretStore {
  const client = new SecretsManagerClient({ region: manifest.environment.region });
  const place = (name: string): string => secretId(manifest, name);
  return {
    place,
    async has(name) {
      const found = await client.send(new DescribeSecretCommand({ SecretId: place(name) })).catch(unlessMissing);
      const stages = Object.values(found?.VersionIdsToStages ?? {}).flat();
      return !found?.DeletedDate && stages.includes('AWSCURRENT');
    },
    async set(name, SecretString) {
      const id = place(name);
      const put = await client.send(new PutSecretValueCommand({ SecretId: id, SecretString })).catch(unlessMissing);
      if (!put) await client.send(new CreateSecretCommand({ Name: id, SecretString }));
      return `${id} in Secrets Manager`;
    },
  };
}
