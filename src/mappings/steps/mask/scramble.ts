import { createHash } from 'node:crypto';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const ALPHABETS = ['0123456789', LETTERS, LETTERS.toUpperCase()];
const ROUNDS = 8;

/** The largest values of a database's smallint, integer and bigint. A masked key must still fit its column. */
const BOUNDS = [2n ** 15n, 2n ** 31n, 2n ** 63n];

/** Pseudorandom bytes determined only by the key and the text. */
export function keyedBytes(key: string, text: string, length: number): Buffer {
  return createHash('shake256', { outputLength: length }).update(`${key.length}:${key}${text}`).digest();
}

/**
 * Format-preserving scrambling: digits map to digits, letters to letters of the same case, and other characters stay.
 * Distinct texts stay distinct, so keys stay unique; only letters outside A to Z, which map into it, can collide.
 */
export function scramble(key: string, text: string): string {
  if (!/^-?\d+$/.test(text)) return permute(key, text);
  const size = (digits: string): number => BOUNDS.findIndex((bound) => BigInt(digits.replace('-', '')) < bound);
  // Cycle walking keeps the permutation one-to-one.
  let masked = permute(key, text);
  while (size(masked) !== size(text)) masked = permute(key, masked);
  return masked;
}

/** A Feistel network over the characters' places in their alphabets. */
function permute(key: string, text: string): string {
  const characters = [...text];
  const start = /^-?\d/.test(text) ? text.search(/\d/) : -1;
  const slots = characters.flatMap((character, at) => {
    // A number must not gain or lose a leading zero, or it would not match the same number in a numeric column.
    const alphabet = at === start ? '123456789' : alphabetOf(character);
    if (!alphabet || (at === start && character === '0')) return [];
    const place = alphabet.indexOf(character);
    return [{ at, alphabet, place: place < 0 ? (character.codePointAt(0) ?? 0) % alphabet.length : place }];
  });
  const form = slots.map(({ alphabet }) => alphabet.length).join();
  const halves = [slots.filter((_, index) => index % 2 === 0), slots.filter((_, index) => index % 2 === 1)] as const;
  for (let round = 0; round < ROUNDS; round++) {
    const [changed, other] = round % 2 === 0 ? halves : [halves[1], halves[0]];
    if (changed.length === 0) continue;
    const bytes = keyedBytes(key, `${round}/${form}/${other.map(({ place }) => place).join()}`, changed.length * 2);
    for (const [index, slot] of changed.entries())
      slot.place = (slot.place + bytes.readUInt16BE(index * 2)) % slot.alphabet.length;
  }
  for (const { at, alphabet, place } of slots) characters[at] = alphabet.charAt(place);
  return characters.join('');
}

function alphabetOf(character: string): string | undefined {
  if (/\p{N}/u.test(character)) return ALPHABETS[0];
  if (/\p{Lu}/u.test(character)) return ALPHABETS[2];
  return /\p{L}/u.test(character) ? ALPHABETS[1] : undefined;
}
