import { isObject, type Json } from '#model/json.ts';

/** Matches `$temp`, a field name, an optional position, and an optional member that ends the path. */
const REFERENCE = /\$temp(?:\.([\p{L}\p{N}_-]+)(?:\[(?:\d+|last\(\))\])?(?:[./](\w+)(?![\w:(-]|\s*[./[]))?)?/giu;
/** These axes can navigate from a member to its siblings. */
const AXIS = /\.\.|::|root\s*\(/;
/** XQuery allows a space, a comment or a namespace after the `$`, which `REFERENCE` would miss. */
const UNUSUAL_REFERENCE = /\$(\s+temp|\s*\(:|\s*Q\{)/i;

/**
 * Which of `members` a definition reads from the items of the list `temp.<field>`. It scans the formulas' text, and
 * returns undefined unless each use is clearly a count, a member, or a loop whose item is used in those ways.
 */
export function membersRead(definition: Json, field: string, members: readonly string[]): string[] | undefined {
  const texts = [...textsIn(definition)];
  if (texts.some(({ text }) => UNUSUAL_REFERENCE.test(text))) return undefined;
  const fields = new Set([field.toLowerCase()]);
  const read = new Set<string>();
  for (const name of fields) {
    for (const { text, loopsAs } of texts) {
      if (loopsAs !== undefined && text.replace(/^=\s*/, '').trim().toLowerCase() === `$temp.${name}`) {
        fields.add(loopsAs.toLowerCase());
        continue;
      }
      for (const { 0: reference, 1: named, 2: member, index } of text.matchAll(REFERENCE)) {
        if (named !== undefined && named.toLowerCase() !== name) continue;
        const [before, after] = [text.slice(0, index), text.slice(index + reference.length)];
        const isCounted = /(?<![\w:-])(fn:)?(count|empty|exists)\(\s*$/.test(before) && /^\s*\)/.test(after);
        if (member !== undefined && members.includes(member.toLowerCase()) && !AXIS.test(text))
          read.add(member.toLowerCase());
        else if (named === undefined || member !== undefined || !isCounted) return undefined;
      }
    }
  }
  return members.filter((member) => read.has(member));
}

/** `loopsAs` is set for the list of a `forEach`, and names its item. */
function* textsIn(value: Json, loopsAs?: string): Iterable<{ text: string; loopsAs: string | undefined }> {
  if (typeof value === 'string') yield { text: value, loopsAs };
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item);
  else if (isObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      yield* textsIn(key);
      yield* textsIn(member, key === 'forEach' ? String(value.as ?? 'item').replace(/^temp\./, '') : undefined);
    }
  }
}
