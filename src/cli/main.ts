import { createRequire } from 'node:module';
import path from 'node:path';
import { CommanderError, Command as Usage } from 'commander';
import { CommandError, type Options } from '#model/command.ts';
import { redactSealed } from '#model/secret-fields.ts';
import { addUsage, type Command } from './command.ts';
import { COMMANDS } from './command-table.ts';

async function main(argv: readonly string[]): Promise<void> {
  const { version }: { version: string } = createRequire(import.meta.url)('stepgate/package.json');
  const program = new Usage('stepgate')
    .version(version, '--version', 'print the version')
    .description('Integration processes as YAML, run by Step Functions in your AWS account or on this machine.')
    .showHelpAfterError('Add --help to see how it is called.')
    .exitOverride();
  const called = argv.find((word) => Object.hasOwn(COMMANDS, word));
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const usage = program.command(name).description(summary);
    if (name === called) attach(usage, (await load()).default);
  }
  await program.parseAsync(argv, { from: 'user' });
}

function attach(usage: Usage, command: Command): void {
  addUsage(usage, command);
  usage.action(async () => {
    const given = usage.opts<Options>();
    const options = { ...given, project: path.resolve(given.project), data: path.resolve(given.data) };
    const { json, text, failed } = await command.run(usage.args, options);
    if (options.json) console.log(redactSealed(JSON.stringify(json, null, 2)));
    else if (text) console.log(redactSealed(text));
    process.exitCode = failed ? 1 : 0;
  });
}

// `stepgate runs | head` closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// The SDK is pinned to releases that run on Node 20, so its warning about later ones is not for our users.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

/** Undefined for a bug in Stepgate. A system error, such as a read-only folder, is reported as a plain message. */
function refusalOf(error: unknown): CommandError | undefined {
  if (error instanceof CommandError) return error;
  if (error instanceof CommanderError) return new CommandError(error.message, 2);
  return error instanceof Error && 'syscall' in error ? new CommandError(error.message) : undefined;
}

const argv = process.argv.slice(2);
await main(argv).catch((error: unknown) => {
  // Commander prints its own errors, and also throws after printing help.
  const isPrinted = error instanceof CommanderError;
  if (isPrinted && error.exitCode === 0) return;
  const refusal = refusalOf(error);
  if (!refusal) throw error;
  if (argv.includes('--json')) console.log(JSON.stringify(refusal.json, null, 2));
  else if (!isPrinted) console.error(refusal.message);
  process.exitCode = refusal.exitCode;
});
