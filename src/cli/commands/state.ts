import { readKeptState, resetKeptState } from '#host/kept-state/read.ts';
import { setKeptState } from '#host/kept-state/set.ts';
import { findRunnable, withTarget } from '#host/runs/target.ts';
import { typedInput } from '#host/runs/typed-input.ts';
import { columns } from '#host/terminal.ts';
import { CommandError } from '#model/command.ts';
import type { JsonObject } from '#model/json.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage
      .argument('[name]', 'a process, taskflow, task or mapping (default: all that store anything)')
      .option('--set <name=value...>', 'set a field, a watermark, or the last number that a sequence gave')
      .option('--reset', 'clear it, so that the next run starts from the defaults')
      .option('--sequences', 'with --reset or --set: also rewind sequences, which then repeat their numbers');
  },
  run([name], options) {
    const { set, reset, sequences = false } = options;
    if ((set || reset) && name === undefined)
      throw new CommandError('Name the process or task first: stepgate state NAME', 2);
    if (set && reset) throw new CommandError('Give --set or --reset, not both.', 2);
    if (sequences && !set && !reset) throw new CommandError('--sequences goes with --reset or --set.', 2);
    return withTarget(options, async (target) => {
      const { manifest } = target.build;
      if (name === undefined) {
        const owners = [...Object.values(manifest.processes), ...Object.values(manifest.tasks)];
        const all = await Promise.all(
          owners.map(async (owner) => [owner.name, await readKeptState(target, owner)] as const),
        );
        const keeping = all.filter(([, values]) => Object.keys(values).length > 0);
        const rows = keeping.flatMap(([owner, values]) => rowsOf(values).map((row) => [owner, ...row]));
        return { json: Object.fromEntries(keeping), text: columns(rows) || 'Nothing is stored.' };
      }
      const owner = findRunnable(manifest, name);
      const before = await readKeptState(target, owner);
      const text = columns(rowsOf(before)) || `${owner.name} stores nothing.`;
      if (!set && !reset) return { json: before, text };
      await (set ? setKeptState(target, owner, typedInput(set), sequences) : resetKeptState(target, owner, sequences));
      const after = await readKeptState(target, owner);
      return { json: after, text: `Before:\n${text}\n\nNow:\n${columns(rowsOf(after)) || 'Nothing is stored.'}` };
    });
  },
} satisfies Command<{ readonly set?: readonly string[]; readonly reset?: boolean; readonly sequences?: boolean }>;

function rowsOf(values: JsonObject): string[][] {
  return Object.entries(values).map(([field, value]) => [field, JSON.stringify(value)]);
}
