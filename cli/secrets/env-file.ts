import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { savedText } from '../../lambdas/runtime/model/text.ts';
import { Refusal } from '../command.ts';
import { localSecrets, secretFiles, secretVariable } from '../local/platform/secrets.ts';
import { replaceFile } from '../replace-file.ts';
import type { SecretStore } from './store.ts';

/** The variables of the shell, and the `.env` beside the folder of definitions. */
export function envFileStore(project: string, environment?: string): SecretStore {
  const secrets = localSecrets(project, process.env, environment);
  return {
    place: (name) => secretVariable(name, environment),
    has: (secret) => secrets.read({ secret }).then(Boolean, () => false),
    async set(name, value) {
      const variable = secretVariable(name, environment);
      if (process.env[variable] && process.env[variable] !== value) {
        throw new Refusal(`${variable} is set in this shell, and would be used in place of .env. Unset it first.`);
      }
      const [named] = secretFiles(project);
      const file = existsSync(named) ? realpathSync(named) : named;
      const text = existsSync(file) ? savedText(readFileSync(file)) : '';
      if (text === undefined) throw new Refusal(`${named} is not UTF-8. Save it as UTF-8.`);
      replaceFile(file, withVariable(text, variable, value), 0o600);
      return `${variable} in ${named}`;
    },
  };
}

/** The format has no escapes, only a choice of quotes. A spelling is taken if all the file reads back as it should. */
function withVariable(text: string, variable: string, value: string): string {
  const old = new RegExp(`^[ \\t]*(export +)?${variable} *= *('[^']*'|"[^"]*"|\`[^\`]*\`)?.*(\\r?\\n|$)`, 'gm');
  const others = text.replace(old, '').replace(/[^\n]$/, '$&\n');
  const wanted = { ...parse(text), [variable]: value };
  const written = ["'", '`', '"', '']
    .map((quote) => `${others}${variable}=${quote}${value}${quote}\n`)
    .find((candidate) => isDeepStrictEqual({ ...parse(candidate) }, wanted));
  if (written) return written;
  throw new Refusal(`.env cannot hold this value unchanged. Set the variable ${variable} in your shell.`);
}
