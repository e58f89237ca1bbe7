import { randomBytes, randomUUID } from 'node:crypto';
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { parse } from 'dotenv';
import { FaultError } from '#model/fault.ts';
import { LOCAL } from '#model/resources.ts';
import { SEALING_KEY } from '#model/secrets.ts';
import { savedText } from '#model/text.ts';
import type { Secrets } from '../secrets.ts';

/** `a/b-c` is `STEPGATE_SECRET_A_B_C`, and the environment `uat`'s own value is `STEPGATE_UAT_SECRET_A_B_C`. */
export function secretVariable(name: string, environment = LOCAL): string {
  const scope = environment === LOCAL ? '' : `${environment}_`;
  return `STEPGATE_${scope}SECRET_${name}`.toUpperCase().replace(/[^A-Z0-9]/g, '_');
}

/** Where secrets are looked for after the environment, in this order. The files need not exist. */
export function secretFiles(project: string): [string, ...string[]] {
  const beside = path.resolve(project, '..', '.env');
  const here = path.resolve('.env');
  return beside === here ? [beside] : [beside, here];
}

/** Reads at every use, so that a secret that is set while `serve` is running needs no restart. */
export function localSecrets(project: string, env: NodeJS.ProcessEnv = process.env, environment = LOCAL): Secrets {
  const files = secretFiles(project);
  const lookUp = (variable: string): string =>
    env[variable] || files.reduce((found, file) => found || valueIn(file, variable), '');
  return {
    async read({ secret }) {
      const variable = secretVariable(secret, environment);
      const value = lookUp(variable) || lookUp(secretVariable(secret));
      if (value) return value;
      throw new FaultError('Secret.Missing', `The secret ${secret} has no value. Set ${variable}, or put it in .env.`);
    },
  };
}

/** Adds the environment's sealing key, which is made in its data folder when it is first needed. */
export function withSealingKey(secrets: Secrets, data: string): Secrets {
  let key: string | undefined;
  return {
    async read(secret) {
      if (secret.secret !== SEALING_KEY.secret) return secrets.read(secret);
      key ??= keyIn(path.join(data, 'sealing.key'));
      return key;
    },
  };
}

function keyIn(file: string): string {
  if (!existsSync(file)) {
    mkdirSync(path.dirname(file), { recursive: true });
    const draft = `${file}.${randomUUID()}`;
    writeFileSync(draft, randomBytes(48).toString('base64'), { mode: 0o600, flush: true });
    try {
      // Unlike a rename, a link does not overwrite a key that another process has created meanwhile.
      linkSync(draft, file);
    } catch {
      // Some file systems have no links.
      if (!existsSync(file)) copyFileSync(draft, file, constants.COPYFILE_EXCL);
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, 'utf8').trim();
}

function valueIn(file: string, variable: string): string {
  // Python's virtual environments are often folders of this name.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return '';
  const text = savedText(readFileSync(file));
  if (text === undefined) throw new FaultError('Secret.Missing', `${file} is not UTF-8. Save it as that.`);
  if (new RegExp(`^\\s*(export\\s+)?${variable}\\s*= *(?!['"\`\\s])\\S*#`, 'm').test(text)) {
    throw new FaultError('Secret.Missing', `${variable} in ${file} would be cut at its #. Put the value in quotes.`);
  }
  return parse(text)[variable] ?? '';
}
