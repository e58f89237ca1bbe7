import type { FlowColumn, Kinds } from './dataflow.ts';
import { type FlowNote, gap, gapIf, remark } from './notes.ts';

/** A master outer join keeps all the rows of the detail, which are ours. */
export function joinType(written: string): Kinds['joiner']['type'] {
  if (/full/i.test(written)) return 'full';
  if (/master/i.test(written)) return 'left';
  return /detail/i.test(written) ? 'right' : 'inner';
}

export function multipleMatches(policy: string): Kinds['lookup']['onMultiple'] {
  const word = (['first', 'last', 'all', 'error'] as const).find((each) =>
    new RegExp(`\\b${each}\\b`, 'i').test(policy),
  );
  return word === 'error' ? 'fail' : (word ?? 'any');
}

export function lookupGaps(name: string, isDynamic: boolean, isUncached: boolean): FlowNote[] {
  return [
    ...gapIf(
      isDynamic,
      'unsupported-transformation',
      `${name} has a dynamic cache. Write it as a lookup and a write with "mode: upsert".`,
    ),
    ...(isUncached
      ? [remark('works-differently', `${name} asked the database for each row. It now reads its table once.`)]
      : []),
  ];
}

/** Whether a lookup's own query gives each of these under its name. */
export function namesColumns(sql: string | undefined, columns: readonly FlowColumn[]): boolean {
  const given = [...(sql ?? '').matchAll(/([\w$#]+|\*)["\]]?\s*(?:,|\bFROM\b)/gi)].map(([, name = '']) =>
    name.toLowerCase(),
  );
  return given.includes('*') || columns.every(({ name, column = name }) => given.includes(column.toLowerCase()));
}

/** A sequence's numbers, from its settings as they are written. */
export function sequenceOf(
  written: Record<'current' | 'step' | 'end' | 'start', string> & { cycles: boolean },
): Pick<Kinds['sequence'], 'next' | 'step' | 'end' | 'cycleFrom'> {
  // The greatest integer and bigint are the defaults, and mean no end.
  const last = Number(written.end);
  const end = last > 0 && last !== 2 ** 31 - 1 && Number.isSafeInteger(last) ? last : undefined;
  return {
    next: Number(written.current || 1),
    step: Number(written.step) || 1,
    end,
    cycleFrom: written.cycles ? Number(written.start) : undefined,
  };
}

/** What takes the place of an output that fails. The default that Informatica gives each, ERROR(…), lets it fail. */
export function fallbackOf(defaultValue: string): string | undefined {
  return /^(error\s*\(.*)?$/is.test(defaultValue.trim()) ? undefined : defaultValue.trim();
}

/** Mapplets that each use the next twice would otherwise have no end. */
const MAX_MAPPLETS = 1000;

/** The gap for a further mapplet, in a mapping that has laid this many open. */
export function tooManyMapplets(count: number): FlowNote | undefined {
  if (count < MAX_MAPPLETS) return undefined;
  return gap('unsupported-transformation', `It uses mapplets more than ${MAX_MAPPLETS.toLocaleString('en')} times.`);
}
