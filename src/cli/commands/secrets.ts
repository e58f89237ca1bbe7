import { isUtf8 } from 'node:buffer';
import { createInterface } from 'node:readline/promises';
import { buffer } from 'node:stream/consumers';
import { buildProject } from '#host/project.ts';
import { columns } from '#host/terminal.ts';
import { hint } from '#loader/problems/hint.ts';
import { CommandError, type Outcome } from '#model/command.ts';
import { isDeployed, type Manifest } from '#model/manifest.ts';
import { secretsOf } from '#model/secrets.ts';
import type { Command } from '../command.ts';
import type { SecretStore } from '../secrets/store.ts';
import { envFileStore } from '../secrets/store.ts';

export default {
  usage(usage) {
    usage
      .argument('[action]', 'list (the default) or set')
      .argument('[name]', 'the secret to set; its value is read from standard input, or prompted for without echo')
      .allowExcessArguments()
      .addHelpText(
        'after',
        '\nExamples:\n  stepgate secrets --env prod\n  stepgate secrets set partner/key < id_ed25519',
      );
  },
  async run([action = 'list', name, ...rest], options) {
    // The rejected argument may be the secret itself, so the message does not quote it.
    if (rest.length > 0 || name?.includes('=')) {
      throw new CommandError(
        "A value is never an argument, since the shell's history would keep it. Pipe it in, or type it when asked.",
        2,
      );
    }
    if (action !== (name === undefined ? 'list' : 'set'))
      throw new CommandError('Call "secrets", or "secrets set NAME".', 2);
    const { manifest } = buildProject(options);
    const work = (store: SecretStore): Promise<Outcome> =>
      name === undefined ? list(manifest, store) : set(name, manifest, store);
    if (!isDeployed(manifest)) return work(envFileStore(options.project, options.env));
    const [{ inAccount }, { secretsManagerStore }] = await Promise.all([
      import('#host/deployed/account.ts'),
      import('../secrets/secrets-manager.ts'),
    ]);
    return inAccount(manifest.environment, () => work(secretsManagerStore(manifest)));
  },
} satisfies Command;

async function list(manifest: Manifest, store: SecretStore): Promise<Outcome> {
  const secrets = await Promise.all(
    secretsOf(manifest).map(async (each) => ({
      ...each,
      set: await store.has(each.name),
      place: store.place(each.name),
    })),
  );
  const environment = manifest.environment.name;
  if (secrets.length === 0) return { json: { secrets }, text: `The environment ${environment} needs no secrets.` };
  const rows = secrets.map(({ name, set, place, usedBy }) => [name, set ? 'set' : 'missing', place, usedBy.join(', ')]);
  const missing = secrets.find(({ set }) => !set);
  const advice = missing ? `\n\nSet one with: stepgate secrets set ${missing.name} --env ${environment}` : '';
  return { json: { secrets }, text: columns([['SECRET', 'STATE', 'STORED AS', 'USED BY'], ...rows]) + advice };
}

async function set(name: string, manifest: Manifest, store: SecretStore): Promise<Outcome> {
  const known = secretsOf(manifest).map((each) => each.name);
  if (!known.includes(name)) {
    throw new CommandError(
      `The environment ${manifest.environment.name} uses no secret "${name}".${hint(name, known)}`,
      2,
    );
  }
  const value = await readSecret(name);
  if (value === '') throw new CommandError(`No value was given, so ${name} is unchanged.`);
  const place = await store.set(name, value);
  return { json: { name, set: true, place }, text: `Set ${name}: ${place}` };
}

/** Reads standard input without trailing blank lines, or prompts without echo. Other users could see an argument. */
async function readSecret(name: string): Promise<string> {
  if (process.stdin.isTTY) return ask(name);
  const bytes = await buffer(process.stdin);
  if (!isUtf8(bytes))
    throw new CommandError('A secret is UTF-8 text, and this is not. Pipe a binary file through base64.');
  return new TextDecoder()
    .decode(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(/\n\s*$/, '');
}

async function ask(name: string): Promise<string> {
  // With no output to echo to, readline edits the line and shows nothing.
  const terminal = createInterface({ input: process.stdin, terminal: true });
  terminal.on('SIGINT', () => terminal.close());
  process.stderr.write(`Value of ${name} (not shown): `);
  const lines: string[] = [];
  for await (const line of terminal) {
    lines.push(line);
    // A pasted PEM key continues to its END line.
    if (!lines[0]?.startsWith('-----BEGIN') || line.startsWith('-----END')) break;
  }
  terminal.close();
  process.stderr.write('\n');
  return lines.join('\n');
}
