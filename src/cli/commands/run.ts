import { readFileSync } from 'node:fs';
import { followRun } from '#host/runs/follow.ts';
import { findRunnable, withTarget } from '#host/runs/target.ts';
import { typedInput } from '#host/runs/typed-input.ts';
import { CommandError } from '#model/command.ts';
import { messageOf } from '#model/fault.ts';
import { requireInput } from '#model/input.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { parseJson } from '#model/parse-json.ts';
import { strictText } from '#model/text.ts';
import { startRun } from '#runs/start.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage
      .argument('<name>', 'a process, taskflow, task or mapping')
      .argument('[field=value...]', 'its input; write an object as JSON, and a list as JSON or by repeating the field')
      .option('--input <file>', 'a JSON file of input, which field=value overrides');
  },
  run([name = '', ...pairs], options) {
    const typed = typedInput(pairs);
    const isTyped = (field: string): boolean => matchName(field, Object.keys(typed)) !== undefined;
    const filed = Object.entries(options.input === undefined ? {} : fileInput(options.input));
    const given = { ...Object.fromEntries(filed.filter(([field]) => !isTyped(field))), ...typed };
    return withTarget(options, async (target) => {
      const runnable = findRunnable(target.build.manifest, name);
      const input = requireInput(runnable.name, runnable.input, given, { typed: true, unknown: 'refuse' });
      const run = await startRun(target.platform, { runnable, input, startedBy: 'command' });
      // A script that starts a run is its caller, and gets secret outputs. A screen does not.
      return followRun(target, run, options.json);
    });
  },
} satisfies Command<{ input?: string }>;

function fileInput(file: string): JsonObject {
  let input: Json;
  try {
    input = parseJson(strictText(readFileSync(file)));
  } catch (error) {
    throw new CommandError(`${file} cannot be read as JSON in UTF-8: ${messageOf(error)}`, 2);
  }
  if (isObject(input)) return input;
  throw new CommandError(`${file} should hold one JSON object, with a key for each input field.`, 2);
}
