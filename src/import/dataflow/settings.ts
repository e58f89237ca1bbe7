import { type Comparison, JOIN_COMPARISONS } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import type { FlowColumn, FlowMatch, Kinds } from './dataflow.ts';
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

/** The fallback value for an output that fails. Informatica's default, ERROR(…), means that there is none. */
export function fallbackOf(defaultValue: string): string | undefined {
  return /^(error\s*\(.*)?$/is.test(defaultValue.trim()) ? undefined : defaultValue.trim();
}

/** Limits exponential expansion, as when each mapplet uses the next one twice. */
const MAX_MAPPLETS = 1000;

/** The gap to report if a mapping has already inlined too many mapplets. */
export function tooManyMapplets(count: number): FlowNote | undefined {
  if (count < MAX_MAPPLETS) return undefined;
  return gap('unsupported-transformation', `It uses mapplets more than ${MAX_MAPPLETS.toLocaleString('en')} times.`);
}

const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  '=': '=',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};

/**
 * A join's or a lookup's `A = B AND C <= D`, with the ports in `theirs` on the left. Undefined if it is anything else.
 */
export function readMatches(condition: string, theirs: readonly string[]): FlowMatch[] | undefined {
  const matches: FlowMatch[] = [];
  for (const part of condition.trim().split(/\s+AND\s+/i)) {
    const [, left = '', sign, right = ''] = /^([^\s<>=!]+)\s*([<>=!]+)\s*([^\s<>=!]+)$/.exec(part) ?? [];
    const is = sign === '<>' ? '!=' : JOIN_COMPARISONS.find((each) => each === sign);
    if (!is) return undefined;
    const isMirrored = matchName(left, theirs) === undefined && matchName(right, theirs) !== undefined;
    matches.push(isMirrored ? { theirs: right, is: MIRRORED[is], ours: left } : { theirs: left, is, ours: right });
  }
  return matches;
}

const ENCODINGS: readonly (readonly [codePage: RegExp, encoding: string])[] = [
  [/^(|utf-?8|us-ascii|7-bit ascii)$/i, ''],
  [/^(?:ms|windows-|cp)(125\d|874)$/i, 'windows-$1'],
  [/^(latin1|iso-8859-1|ms windows latin ?1.*)$/i, 'windows-1252'],
  [/^(ms932|shift[-_]?jis)$/i, 'shift_jis'],
  [/^ms936$/i, 'gbk'],
  [/^ms949$/i, 'euc-kr'],
  [/^ms950$/i, 'big5'],
  [/^(utf-16[lb]e|iso-8859-\d+|latin[2-6])$/i, '$1'],
];

/** Empty for UTF-8, and undefined for a code page that cannot be read, such as EBCDIC. */
export function encodingOf(codePage: string): string | undefined {
  const found = ENCODINGS.find(([pattern]) => pattern.test(codePage));
  return found && codePage.replace(...found).toLowerCase();
}

/** Informatica writes a tab as `\011` or `\t`. */
export function delimiterOf(written: string): string {
  const plain = written.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return plain.replace(/^(\\t|tab)$/i, '\t') || ',';
}
