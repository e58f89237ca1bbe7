import { diffLines } from 'diff';
import { stringify } from 'yaml';
import type { Site } from '#loader/site.ts';
import { toFault } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { type Difference, isMatcher } from './match.ts';

/** One reason why a test failed, at the line of the test that it is about. */
export interface TestFailure {
  readonly file: string;
  readonly line: number;
  readonly message: string;
  readonly expected?: Json;
  readonly actual?: Json;
}

const CONTEXT_LINES = 2;
const MAX_LINES = 60;
const DIFF_MS = 1000;

export function failureAt(site: Site, message: string): TestFailure {
  return { file: site.file.name, line: site.line, message };
}

/** The failure of the test's own action at `site`, such as a query. A function's error contains its fault as JSON. */
export function failureFrom(site: Site, error: Error): TestFailure {
  return failureAt(site, toFault({ cause: error.message }).reason);
}

/** `what` names the value at `site`. */
export function differenceFailure({ path, expected, actual }: Difference, what: string, site: Site): TestFailure {
  const where = what + path.map((key) => (typeof key === 'number' ? `[${key + 1}]` : `.${key}`)).join('');
  const counts =
    Array.isArray(expected) && Array.isArray(actual) ? `: expected ${expected.length}, found ${actual.length}` : '';
  const message = actual === undefined ? `${where} is not there.` : `${where} differs${counts}.`;
  return { ...failureAt(site.at(...path), message), expected, actual: actual ?? null };
}

export function failureText({ file, line, message, expected, actual }: TestFailure): string {
  const lines = expected === undefined ? [] : comparison(expected, actual ?? null);
  if (lines.length > MAX_LINES) lines.splice(MAX_LINES, Infinity, `… and ${lines.length - MAX_LINES} more lines`);
  return [`${file}:${line}  ${message}`, ...lines].join('\n').replaceAll('\n', '\n  ');
}

function comparison(expected: Json, actual: Json): string[] {
  const isLong = (value: Json): boolean =>
    typeof value === 'string' ? /\n./.test(value) : JSON.stringify(value).length > 100 && typeof value === 'object';
  const texts = typeof expected === 'string' && typeof actual === 'string';
  // A diff would not show a line break that is missing at the end.
  const onlyEnds = texts && expected.trimEnd() === actual.trimEnd();
  if (onlyEnds)
    return ['They differ in the spaces or line breaks at their ends.', ...pair(expected.slice(-40), actual.slice(-40))];
  if (isMatcher(expected) || !(isLong(expected) || isLong(actual))) return pair(expected, actual);

  const written = (value: Json): string => (texts ? String(value) : stringify(value, { aliasDuplicateObjects: false }));
  const changes = diffLines(written(expected), written(actual), { timeout: DIFF_MS });
  if (!changes) return pair(expected, actual);
  const marked = changes.flatMap(({ added, removed, value }) => {
    const lines = value.replace(/\n$/, '').split('\n');
    if (added || removed) return lines.map((text) => `${added ? '+' : '-'} ${text}`);
    if (lines.length > 2 * CONTEXT_LINES + 1) lines.splice(CONTEXT_LINES, lines.length - 2 * CONTEXT_LINES, '…');
    return lines.map((text) => `  ${text}`);
  });
  return ['- expected, + actual', ...marked];
}

function pair(expected: Json, actual: Json): string[] {
  const shown = (value: Json): string => JSON.stringify(value).replace(/^(.{2000}).+/s, '$1…');
  return [`expected  ${shown(expected)}`, `actual    ${shown(actual)}`];
}
