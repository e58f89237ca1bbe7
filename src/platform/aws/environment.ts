import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Build, Manifest } from '#model/manifest.ts';
import type { Platform } from '../platform.ts';
import { awsLog } from './log.ts';

/** The environment variables that the stack sets. Each function is given only those that it reads. */
export type Variable =
  'STEPGATE_BUCKET' | 'STEPGATE_TABLE' | 'STEPGATE_BUS' | 'STEPGATE_MACHINE_ARN_PREFIX' | 'STEPGATE_URL';

export function variable(name: Variable): string {
  const value = process.env[name];
  if (!value) throw new Error(`The variable ${name} is not set. Deploy the stack again.`);
  return value;
}

/** The parts of the platform that every function has on AWS, and that need no client. */
export function awsBase(): Pick<Platform, 'manifest' | 'log' | 'endpoints' | 'onClose'> {
  return {
    manifest: bundled<Manifest>('manifest.json'),
    log: awsLog(),
    endpoints: { resolve: async (spec) => spec },
    onClose: () => {},
  };
}

/**
 * For a function that reads a secret only if a run has secret fields. Loading the client would slow every cold start.
 */
export function lazySecrets(manifest: Manifest): Platform['secrets'] {
  let loaded: Promise<Platform['secrets']> | undefined;
  return {
    async read(secret) {
      loaded ??= import('./secrets.ts').then(({ awsSecrets }) => awsSecrets(manifest));
      return (await loaded).read(secret);
    },
  };
}

export function awsPlans(): Build['plans'] {
  return bundled('plans.json');
}

/** A file that the stack puts beside the bundle. Outside Lambda, that is the working folder. */
function bundled<Content>(name: string): Content {
  return JSON.parse(readFileSync(join(process.env.LAMBDA_TASK_ROOT ?? '', name), 'utf8'));
}
