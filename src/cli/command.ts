import type { Command as Usage } from 'commander';
import { InvalidArgumentError } from 'commander';
import type { Options, Outcome } from '#model/command.ts';

export interface Command<Own = object> {
  /** Adds its arguments, options and help. */
  usage?(usage: Usage): void;
  run(args: readonly string[], options: Options & Own): Promise<Outcome> | Outcome;
}

/** Adds a command's own arguments and options, and those of `Options`. */
export function addUsage(usage: Usage, command: Command): void {
  command.usage?.(usage);
  usage
    .option('--project <dir>', 'the folder of definitions', 'definitions')
    .option('--env <name>', 'the environment (default: local)')
    .option('--data <dir>', 'where local runs, files and mail are kept', '.stepgate')
    .option('--json', 'print one JSON value, and nothing else', false);
}

/** Reads the value of an option. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const number = Number(text);
    if (/^\d+$/.test(text) && number >= least && number <= most) return number;
    const end = most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : '';
    throw new InvalidArgumentError(`Give a whole number from ${least}${end}.`);
  };
}
