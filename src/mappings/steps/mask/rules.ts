import { DAY_MS } from '#model/time.ts';
import type { MaskRule } from './check.ts';
import { keyedBytes, scramble } from './scramble.ts';

/** Gives null for a text that it cannot read. */
type Masker = (text: string) => string | null;

/**
 * Each rule is deterministic for a given text and key, across fields, tables and runs. Users' masked copies depend on
 * that.
 */
export function maskers(key: string): Record<Exclude<MaskRule, 'null'>, Masker> {
  const scrambled: Masker = (text) => scramble(key, text);
  /** From 1 to `most`, or from -1 to -`most`. */
  const shift = (text: string, most: number): number => {
    const number = keyedBytes(key, `shift/${text}`, 4).readUInt32BE() % (2 * most);
    return number < most ? number + 1 : most - number - 1;
  };
  return {
    key: scrambled,
    ssn: scrambled,
    phone: (text) => text.replace(/^(\+\d{1,3}[ -]|)(.*)$/s, (_, country, rest) => country + scramble(key, rest)),
    // The domain is reserved, so mail to a masked address reaches no one.
    email: (text) =>
      text.includes('@') ? `${scramble(key, text.toLowerCase().replace('@', '.'))}@example.com` : scramble(key, text),
    card: (text) =>
      /^[\d -]{8,}$/.test(text)
        ? withCheckDigit(
            text.replace(/^(\D*\d)(.*)(\d\D*)$/s, (_, first, middle, last) => first + scramble(key, middle) + last),
            text,
          )
        : scramble(key, text),
    name: (text) =>
      text.replace(/[\p{L}\p{M}]+|\p{N}+/gu, (word) => (/\p{N}/u.test(word) ? scramble(key, word) : spoken(key, word))),
    date(text) {
      const [, day = '', time = ''] = /^(\d{4}-\d\d-\d\d)(.*)$/.exec(text) ?? [];
      const moved = new Date(Date.parse(day) + shift(day, 180) * DAY_MS).toJSON();
      return moved && moved.slice(0, 10) + time;
    },
    number(text) {
      const [, whole, fraction = ''] = /^\s*([+-]?\d+)(?:\.(\d+))?\s*$/.exec(text) ?? [];
      if (whole === undefined) return null;
      const moved = (BigInt(whole + fraction) * BigInt(1000 + shift(String(Number(text)), 100))) / 1000n;
      const digits = String(moved)
        .replace('-', '')
        .padStart(fraction.length + 1, '0');
      return `${moved < 0n ? '-' : ''}${fraction ? `${digits.slice(0, -fraction.length)}.${digits.slice(-fraction.length)}` : digits}`;
    },
    hash: (text) => keyedBytes(key, `hash/${text}`, 16).toString('hex'),
    redact: (text) => text.replace(/\p{L}/gu, 'X').replace(/\p{N}/gu, '0'),
  };
}

/** A pronounceable made-up word of the same length and letter case. */
function spoken(key: string, word: string): string {
  const letters = [...word];
  const bytes = keyedBytes(key, `name/${word.toLowerCase()}`, letters.length + 1);
  return letters
    .map((letter, index) => {
      const choice = (index + bytes.readUInt8(letters.length)) % 2 === 0 ? 'bdfghjklmnprstvz' : 'aeiou';
      const made = choice.charAt(bytes.readUInt8(index) % choice.length);
      return /\p{Lu}/u.test(letter) ? made.toUpperCase() : made;
    })
    .join('');
}

/** Sets the last digit so that the Luhn checksum equals that of the original. */
function withCheckDigit(masked: string, original: string): string {
  const luhn = (text: string): number =>
    (text.match(/\d/g) ?? [])
      .reverse()
      .reduce((sum, digit, index) => sum + Number(index % 2 === 0 ? digit : '0246813579'[Number(digit)]), 0) % 10;
  return masked.replace(/\d(?=\D*$)/, (last) => String((Number(last) + 10 + luhn(original) - luhn(masked)) % 10));
}
