import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { FaultError } from '#model/fault.ts';
import type { Manifest } from '#model/manifest.ts';
import { type Secrets, secretId } from '../secrets.ts';

/** How long a changed password continues working. Without a cache every request would pay for a call. */
const CACHE_MS = 60_000;

export function awsSecrets(
  manifest: Pick<Manifest, 'project' | 'environment'>,
  client = new SecretsManagerClient({ region: manifest.environment.region }),
): Secrets {
  const cache = new Map<string, { readonly value: Promise<string>; readonly until: number }>();

  async function fetchValue(name: string): Promise<string> {
    const id = secretId(manifest, name);
    const found = await client.send(new GetSecretValueCommand({ SecretId: id })).catch((error: Error) => {
      // A secret that is scheduled for deletion gives InvalidRequestException.
      if (!['ResourceNotFoundException', 'InvalidRequestException'].includes(error.name)) throw error;
    });
    if (found?.SecretString) return found.SecretString;
    throw new FaultError('Secret.Missing', `The secret ${name} has no value. Store it in Secrets Manager as ${id}.`);
  }

  return {
    read({ secret }) {
      const known = cache.get(secret);
      if (known && known.until > Date.now()) return known.value;
      const value = fetchValue(secret);
      cache.set(secret, { value, until: Date.now() + CACHE_MS });
      value.catch(() => cache.delete(secret));
      return value;
    },
  };
}
