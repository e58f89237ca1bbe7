import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { replaceFile } from '#host/replace-file.ts';
import { CommandError } from '#model/command.ts';
import { savedText } from '#model/text.ts';
import { localSecrets, secretFiles, secretVariable } from '#platform/local/secrets.ts';

/** Where one environment stores its secrets. It cannot read a value. */
export interface SecretStore {
  /** Where a user would find the secret. */
  place(name: string): string;
  has(name: string): Promise<boolean>;
  /** Returns where it was stored. */
  set(name: string, value: string): Promise<string>;
}

/** The variables of the shell, and the `.env` beside the folder of definitions. */
export function envFileStore(project: string, environment?: string): SecretStore {
  const secrets = localSecrets(project, process.env, environment);
  return {
    place: (name) => secretVariable(name, environment),
    has: (secret) => secrets.read({ secret }).then(Boolean, () => false),
    async set(name, value) {
      const variable = secretVariable(name, environment);
      if (process.env[variable] && process.env[variable] !== value) {
        throw new CommandError(`${variable} is set in this shell, and would be used in place of .env. Unset it first.`);
      }
      const [named] = secretFiles(project);
      const file = existsSync(named) ? realpathSync(named) : named;
      const text = existsSync(file) ? savedText(readFileSync(file)) : '';
      if (text === undefined) throw new CommandError(`${named} is not UTF-8. Save it as UTF-8.`);
      replaceFile(file, withVariable(text, variable, value), 0o600);
      return `${variable} in ${named}`;
    },
  };
}

/**
 * The format has no escapes, only kinds of quotes. The first with which the whole file parses back correctly is used.
 */
function withVariable(text: string, variable: string, value: string): string {
  const old = new RegExp(`^[ \\t]*(export +)?${variable} *= *('[^']*'|"[^"]*"|\`[^\`]*\`)?.*(\\r?\\n|$)`, 'gm');
  const others = text.replace(old, '').replace(/[^\n]$/, '$&\n');
  const wanted = { ...parse(text), [variable]: value };
  const written = ["'", '`', '"', '']
    .map((quote) => `${others}${variable}=${quote}${value}${quote}\n`)
    .find((candidate) => isDeepStrictEqual({ ...parse(candidate) }, wanted));
  if (written) return written;
  throw new CommandError(`.env cannot hold this value unchanged. Set the variable ${variable} in your shell.`);
}
