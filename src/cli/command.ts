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
    .option('--data <dir>', 'where local runs, files and mail are stored', '.stepgate')
    .option('--json', 'print one JSON value, and nothing else', false);
}

/** A parser for an option that takes an integer in this range. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const number = Number(text);
    if (/^\d+$/.test(text) && number >= min && number <= max) return number;
    const end = max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : '';
    throw new InvalidArgumentError(`Give a whole number from ${min}${end}.`);
  };
}
