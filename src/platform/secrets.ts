import type { Manifest, SecretRef } from '#model/manifest.ts';
import { awsName } from '#model/resources.ts';

export interface Secrets {
  /** The fault `Secret.Missing` says where to set one that has no value. */
  read(secret: SecretRef): Promise<string>;
}

/** A setting that may be written out or kept as a secret. */
export async function reveal(value: string | SecretRef, secrets: Secrets): Promise<string> {
  return typeof value === 'string' ? value : secrets.read(value);
}

/** A secret's name in Secrets Manager, which takes no spaces or accents as a project's name may have. */
export function secretId({ project, environment }: Pick<Manifest, 'project' | 'environment'>, name: string): string {
  return `${/^[\w.-]+$/.test(project) ? project : awsName(project, 120)}/${environment.name}/${name}`;
}
