import { mapValues } from '#model/collections.ts';
import { isObject } from '#model/json.ts';
import type { ImportContext, Written } from './asset.ts';
import { isCredential, WITHHELD, withheldInValue } from './credentials.ts';
import { blockBranch, blocksOf, todo, type WrittenStep } from './steps.ts';

/** The keys of a step that hold nested steps or only describe it. */
const NOT_ITS_WORK = ['name', 'description', 'into', 'catch', 'steps', 'do', 'decide', 'parallel'];

/** The value without the credentials that it holds. `name` is what it is given to. */
export function withheld(name: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withheld(name, item));
  if (isObject(value)) return withheldMembers(value);
  if (typeof value === 'number') return isCredential(name, String(value)) ? WITHHELD : value;
  if (typeof value !== 'string') return value;
  const fixed = /^=|\{\$/.test(value) ? /^= (['"])([^'"]+)\1$/.exec(value)?.[2] : value;
  return fixed && isCredential(name, fixed) ? WITHHELD : withheldInValue(value);
}

function withheldMembers(map: Written): Written {
  return mapValues(map, (value, key) => withheld(key, value));
}

/** Turns each step that holds a credential into a `todo` that does not. */
export function withholdCredentials(steps: WrittenStep[], context: ImportContext): void {
  for (const [index, step] of steps.entries()) {
    for (const block of blocksOf(step)) withholdCredentials(block, context);
    step.description &&= withheldInValue(step.description);
    for (const test of step.decide ?? []) {
      if (withheld('', test.when) === test.when) continue;
      const reason = 'A decision compared a value with a fixed password or key.';
      const marker = todo(context, 'credential-in-step', reason, { when: withheld('', test.when) });
      blockBranch(test, marker);
    }
    const work = Object.fromEntries(Object.entries(step).filter(([key]) => !NOT_ITS_WORK.includes(key)));
    const clean = withheldMembers(work);
    if (JSON.stringify(clean) === JSON.stringify(work)) continue;
    const { name, description, into, catch: handlers, steps: inner } = step;
    const reason = `${name ?? 'A step'} held a password or key.`;
    const marker = todo(context, 'credential-in-step', reason, { ...clean, steps: inner });
    steps[index] = { name, description, ...(step.todo ? clean : marker), into, catch: handlers };
  }
}
