import { INTEGER, TEXT } from '#model/column-types.ts';
import { commonTextType, madeFrom } from '../coerce.ts';
import { concatenate } from '../operators.ts';
import { attempted, bind, computed, failureReason, literal, type SqlValue } from '../value.ts';
import type { FunctionDefinition } from './definition.ts';

const SPACE = literal(' ', TEXT);
const MAX_PADDED_LENGTH = 1_000_000;

const inCase =
  (name: string) =>
  (string: SqlValue): SqlValue =>
    madeFrom(
      string,
      computed([string], TEXT, (text) => `${name}(${text})`),
    );

const trim =
  (name: string) =>
  (string: SqlValue, characters = SPACE): SqlValue => ({
    ...computed([string, characters], commonTextType([string]), (text, set) => `${name}(${text}, ${set})`),
    label: string.label,
  });

const pad =
  (name: string) =>
  (string: SqlValue, length: SqlValue, padding = SPACE): SqlValue =>
    madeFrom(
      string,
      attempted(
        [string, length, padding],
        TEXT,
        (text, size, fill) =>
          `CASE WHEN ${fill} = '' THEN left(${text}, abs(${size}::BIGINT) * (${size} > 0)::INTEGER) WHEN ${size} <= ${MAX_PADDED_LENGTH} THEN ${name}(${text}, ${size}, ${fill}) END`,
        (_, size) =>
          failureReason(length, size, `is longer than the ${MAX_PADDED_LENGTH} characters that text is padded to`),
      ),
    );

function characterCode(string: SqlValue): SqlValue {
  return computed([string], INTEGER, (text) => `nullif(unicode(${text}), -1)`);
}

/**
 * Adjacent letters with the same code give one digit. H and W are dropped, so they do not separate such letters. Vowels
 * are 0.
 */
function soundex(text: string): string {
  return bind([`regexp_replace(upper(${text}), '[^A-Z]', '', 'g')`], (letters) => {
    const sounds = `translate(${letters}[1] || translate(${letters}[2:], 'HW', ''), 'BFPVCGJKQSXZDTLMNRAEIOUYHW', '11112222222233455600000000')`;
    const single = [1, 2, 3, 4, 5, 6].reduce(
      (sql, digit) => `regexp_replace(${sql}, '${digit}+', '${digit}', 'g')`,
      sounds,
    );
    return `rpad(nullif(${letters}[1], '') || replace(${single}[2:], '0', ''), 4, '0')`;
  });
}

export const TEXT_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'CONCAT(first, ...next)',
    summary: 'Joins texts, as `||` does.',
    examples: { "CONCAT('Ada', ' King')": 'Ada King', "CONCAT('Ada', NULL)": 'Ada', 'CONCAT(NULL, NULL)': null },
    lower: (...all) => concatenate(all),
  },
  {
    signature: 'LENGTH(string: text)',
    summary: 'The number of characters, trailing spaces included.',
    examples: { "LENGTH('Köln ')": '5' },
    lower: (string) => computed([string], INTEGER, (text) => `length(${text})::INTEGER`),
  },
  {
    signature: 'SUBSTR(string: text, start: integer, length?: integer)',
    summary: 'A part of a text. `start` counts from 1, or from the end if it is negative; 0 is the same as 1.',
    examples: {
      "SUBSTR('abcdef', 3)": 'cdef',
      "SUBSTR('abcdef', 0, 2)": 'ab',
      "SUBSTR('abcdef', -3, 2)": 'de',
      "SUBSTR('abcdef', 3, -1)": '',
      "SUBSTR('abc', 9)": '',
    },
    lower: (string, start, length = literal('2147483647', INTEGER)) =>
      madeFrom(
        string,
        computed([string, start, length], TEXT, (text, from, count) => {
          const first = `CASE WHEN ${from} < 0 THEN greatest(length(${text}) + ${from} + 1, 1) WHEN ${from} = 0 THEN 1 ELSE ${from} END`;
          return `substr(${text}, ${first}, CASE WHEN ${count} < 0 THEN 0 ELSE ${count} END)`;
        }),
      ),
  },
  {
    signature: 'UPPER(string: text)',
    summary: 'In capitals.',
    examples: { "UPPER('Köln')": 'KÖLN' },
    lower: inCase('upper'),
  },
  {
    signature: 'LOWER(string: text)',
    summary: 'In small letters.',
    examples: { "LOWER('KÖLN')": 'köln' },
    lower: inCase('lower'),
  },
  {
    signature: 'INITCAP(string: text)',
    summary: 'With a capital at the start of each run of letters and digits, and small letters elsewhere.',
    examples: { "INITCAP('éLODIE o''neil-smith')": "Élodie O'Neil-Smith", "INITCAP('')": '' },
    lower: (string) =>
      madeFrom(
        string,
        computed([string], TEXT, (text) => {
          const words = String.raw`regexp_extract_all(${text}, '[\pL\pM\pN]+|[^\pL\pM\pN]+')`;
          return `array_to_string(list_transform(${words}, lambda "#word": upper("#word"[1]) || lower("#word"[2:])), '')`;
        }),
      ),
  },
  {
    signature: 'LTRIM(string: text, characters?: text)',
    summary: 'Without leading spaces, or without any of the given characters at its start.',
    examples: { "LTRIM('  a b')": 'a b', "LTRIM('00420', '0')": '420' },
    lower: trim('ltrim'),
  },
  {
    signature: 'RTRIM(string: text, characters?: text)',
    summary: 'As LTRIM, at the end.',
    examples: { "RTRIM('a b  ')": 'a b', "RTRIM('total;,', ',;')": 'total' },
    lower: trim('rtrim'),
  },
  {
    signature: 'LPAD(string: text, length: integer, padding?: text)',
    summary: 'Filled on the left to a length, with spaces by default. Longer text loses its end.',
    examples: { "LPAD('7', 3, '0')": '007', "LPAD('abcdef', 3)": 'abc', "LPAD(NULL, 3, '0')": null },
    lower: pad('lpad'),
  },
  {
    signature: 'RPAD(string: text, length: integer, padding?: text)',
    summary: 'As LPAD, on the right.',
    examples: { "RPAD('ab', 7, '.-')": 'ab.-.-.', "RPAD('ab', 7, '')": 'ab' },
    lower: pad('rpad'),
  },
  {
    signature: 'REVERSE(string: text)',
    summary: 'From the last character to the first.',
    examples: { "REVERSE('Köln')": 'nlöK' },
    lower: (string) => computed([string], TEXT, (text) => `reverse(${text})`),
  },
  {
    signature: 'CHR(code: integer)',
    summary: 'The character that has a Unicode number.',
    examples: { "'it' || CHR(39) || 's'": "it's", 'CHR(-1)': 'fails: "-1" is not the number of a character' },
    lower: (code) =>
      attempted(
        [code],
        TEXT,
        (number) => `try(chr(${number}))`,
        (number) => failureReason(code, number, 'is not the number of a character'),
      ),
  },
  {
    signature: 'CHRCODE(string: text)',
    summary: 'The Unicode number of the first character.',
    examples: { "CHRCODE('€5')": '8364' },
    lower: characterCode,
  },
  {
    signature: 'ASCII(string: text)',
    summary: 'The same as CHRCODE.',
    examples: { "ASCII('Ab')": '65' },
    lower: characterCode,
  },
  {
    signature: 'SOUNDEX(string: text)',
    summary: 'The four-character code of how an English name sounds, or NULL if it has no letter.',
    examples: {
      "SOUNDEX('Robert')": 'R163',
      "SOUNDEX('Ashcraft')": 'A261',
      "SOUNDEX('Pfister')": 'P236',
      "SOUNDEX('42')": null,
    },
    lower: (string) => computed([string], TEXT, soundex),
  },
];
