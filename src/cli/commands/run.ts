import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { followRun } from '#host/runs/follow.ts';
import { findRunnable, type RunTarget, withTarget } from '#host/runs/target.ts';
import { typedInput } from '#host/runs/typed-input.ts';
import { CommandError } from '#model/command.ts';
import { messageOf } from '#model/fault.ts';
import { requireInput } from '#model/input.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { parseJson } from '#model/parse-json.ts';
import type { MachineInput } from '#model/payloads.ts';
import { strictText } from '#model/text.ts';
import { listRuns } from '#runs/record.ts';
import { executionOf } from '#runs/run.ts';
import { Sealer } from '#runs/sealing.ts';
import { startRun } from '#runs/start.ts';
import { stopRun } from '#runs/stop.ts';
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
      await supersedeOrphans(target, runnable.name, input);
      const run = await startRun(target.platform, { runnable, input, startedBy: 'command' });
      // A script that starts a run is its caller, and gets secret outputs. A screen does not.
      return followRun(target, run, options.json);
    });
  },
} satisfies Command<{ input?: string }>;

const MAX_ORPHANS = 100;

/**
 * The next `serve` continues a run whose command was killed, so a task that is run again meanwhile would load its rows
 * twice. Stopping a task loses nothing, since the new run finishes its commit. A process may have work left, or files in
 * its stage, so the user decides.
 */
async function supersedeOrphans({ platform, orphans }: RunTarget, name: string, input: JsonObject): Promise<void> {
  if (!orphans) return;
  for (const run of await listRuns(platform.table, { name, status: 'RUNNING', limit: MAX_ORPHANS })) {
    if (run.startedBy !== 'command' || !orphans.isOrphan(run)) continue;
    const earlier = (await platform.machines.describe(executionOf(run)))?.input as MachineInput | undefined;
    if (!earlier || !isDeepStrictEqual(await new Sealer(platform.secrets).open(earlier.input), input)) continue;
    if (run.kind === 'task') await stopRun(platform, run);
    const fate =
      run.kind === 'task'
        ? 'It has been stopped, and this run replaces it.'
        : `It continues with the next "serve" or "resume", unless you end it with: stepgate stop ${run.runId}`;
    console.error(`The command of run ${run.runId} was killed. ${fate}`);
  }
}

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
