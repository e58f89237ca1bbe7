import type { Context } from '../asset.ts';
import { type Step, todo } from '../steps.ts';
import { mapOf } from '../written.ts';

/** A command line stays in the export, since any word of it may be a password. Only its program is named. */
export function shellCommand(service: string, settings: readonly [string, unknown][], context: Context): Step {
  const programOf = (value: unknown): string | undefined => /^\s*([^\s=]+)(?:\s|$)/.exec(String(value))?.[1];
  const isCommand = (name: string): boolean => /(command|script ?name)$/i.test(name);
  const kept = settings.map(([name, value]): [string, unknown] => {
    const isLine = isCommand(name) || /arguments$/i.test(name);
    const isHarmless = /^= \$[\w.-]+$/.test(String(value)) || (isCommand(name) && programOf(value) === value);
    return [name, isLine && !isHarmless ? '(in the export)' : value];
  });
  const programs = new Set(settings.flatMap(([name, value]) => (isCommand(name) && programOf(value)) || []));
  const reason = `It ran a shell command${programs.size > 0 ? `: ${[...programs].join(', ')}` : ''}.`;
  return todo(context, 'shell-command', reason, { service, with: mapOf(kept) });
}
