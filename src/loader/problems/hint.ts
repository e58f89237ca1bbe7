import { distance } from 'fastest-levenshtein';

const MAX_LISTED = 8;

/** Maps lower-case terms from other tools to Stepgate's. */
const SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    array: ['list'],
    body: ['text'],
    bool: ['boolean'],
    cron: ['schedule'],
    decimal: ['number'],
    file: ['path'],
    float: ['number'],
    if: ['decide'],
    int: ['integer'],
    message: ['reason'],
    mysql: ['database'],
    onerror: ['onFailure', 'catch'],
    oracle: ['database'],
    postgres: ['database'],
    rest: ['service'],
    s3: ['files'],
    schedule: ['triggers'],
    string: ['text'],
    task: ['runTask'],
    timestamp: ['datetime'],
    username: ['user'],
  }),
);

/** A "did you mean" sentence for a wrong name, with a leading space. Empty if there are no known names. */
export function hint(wrong: string, known: Iterable<string>): string {
  const names = [...known];
  const near = nearest(wrong, names, 1) ?? ourWord(wrong, names) ?? nearest(wrong, names);
  if (near !== undefined) return ` Did you mean "${near}"?`;
  if (names.length === 0) return '';
  return ` Choose from ${names.slice(0, MAX_LISTED).join(', ')}${names.length > MAX_LISTED ? ', …' : '.'}`;
}

function ourWord(wrong: string, names: readonly string[]): string | undefined {
  return SYNONYMS.get(wrong.toLowerCase())?.find((word) => names.includes(word));
}

export function nearest(
  wrong: string,
  names: readonly string[],
  maxEdits = Math.max(2, Math.floor(wrong.length / 3)),
): string | undefined {
  let best: string | undefined;
  let least = maxEdits + 1;
  for (const name of names) {
    const edits = distance(wrong.toLowerCase(), name.toLowerCase());
    if (edits < least && edits < wrong.length) [best, least] = [name, edits];
  }
  return best;
}
