import { z } from 'zod';
import { isObject } from '#model/json.ts';
import { getNamed } from '#model/names.ts';

/** Replaces synonyms by the canonical keys. A synonym beside its canonical key stays, and so is refused. */
export function resolveSynonyms(written: unknown, synonyms: Readonly<Record<string, string>>): unknown {
  if (!isObject(written)) return written;
  const own = new Map(Object.entries(synonyms).filter(([, key]) => !Object.hasOwn(written, key)));
  return Object.fromEntries(Object.entries(written).map(([key, value]) => [own.get(key) ?? key, value]));
}

/** One of `words` in any letter case, or a synonym of one. */
export function oneOf<const Word extends string>(
  words: readonly Word[],
  synonyms: Readonly<Record<string, NoInfer<Word>>>,
): z.ZodType<Word> {
  const meanings = new Map([...words.map((word) => [word, word] as const), ...Object.entries(synonyms)]);
  return z.preprocess((written) => getNamed(String(written), meanings) ?? written, z.enum(words));
}
