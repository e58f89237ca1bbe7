import { BIGINT, TEXT } from '#model/column-types.ts';
import { attempted, bind, computed, failureReason, type SqlValue } from '../value.ts';
import type { FunctionDefinition } from './definition.ts';

const encoded =
  (formula: (text: string) => string) =>
  (value: SqlValue): SqlValue =>
    computed([value], TEXT, formula);

const decoded =
  (name: string, bytes: string) =>
  (value: SqlValue): SqlValue =>
    attempted(
      [value],
      TEXT,
      (text) => `try(decode(${bytes}(${text})))`,
      (text) => failureReason(value, text, `is not UTF-8 text in ${name}`),
    );

/** DuckDB has no CRC, so this is the usual loop, with a table for half a byte at a time. */
function crc32(text: string): string {
  const shift = (crc: number): number => (crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1) >>> 0;
  const table = `[${Array.from({ length: 16 }, (_, half) => shift(shift(shift(shift(half)))))}]::BIGINT[]`;
  const step = (crc: string): string => bind([crc], (value) => `xor((${table})[(${value} & 15) + 1], ${value} >> 4)`);
  const bytes = `list_transform(regexp_extract_all(hex(encode(${text})), '..'), lambda "#hex": ('0x' || "#hex")::BIGINT)`;
  return `xor(list_reduce(${bytes}, lambda "#crc", "#byte": ${step(step('xor("#crc", "#byte")'))}, 4294967295), 4294967295)`;
}

export const ENCODING_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'MD5(value: text)',
    summary: "The MD5 hash of the text's UTF-8 bytes, in small hexadecimal digits.",
    examples: { "MD5('abc')": '900150983cd24fb0d6963f7d28e17f72' },
    lower: encoded((text) => `md5(${text})`),
  },
  {
    signature: 'SHA256(value: text)',
    summary: 'The SHA-256 hash, in the same form.',
    examples: { "SUBSTR(SHA256('abc'), 1, 16)": 'ba7816bf8f01cfea' },
    lower: encoded((text) => `sha256(${text})`),
  },
  {
    signature: 'CRC32(value: text)',
    summary: 'The CRC-32 checksum, as a number that is never negative.',
    examples: { "CRC32('123456789')": '3421780262', "CRC32('')": '0' },
    lower: (value) => computed([value], BIGINT, crc32),
  },
  {
    signature: 'ENC_BASE64(value: text)',
    summary: 'Text in Base64.',
    examples: { "ENC_BASE64('Köln')": 'S8O2bG4=' },
    lower: encoded((text) => `to_base64(encode(${text}))`),
  },
  {
    signature: 'DEC_BASE64(value: text)',
    summary: 'The text that Base64 holds.',
    examples: { "DEC_BASE64('S8O2bG4=')": 'Köln', "DEC_BASE64('?')": 'fails: "?" is not UTF-8 text in Base64' },
    lower: decoded('Base64', 'from_base64'),
  },
  {
    signature: 'ENC_HEX(value: text)',
    summary: 'Text in hexadecimal digits.',
    examples: { "ENC_HEX('Kö')": '4BC3B6' },
    lower: encoded((text) => `hex(encode(${text}))`),
  },
  {
    signature: 'DEC_HEX(value: text)',
    summary: 'The text that hexadecimal digits hold.',
    examples: { "DEC_HEX('4BC3B6')": 'Kö' },
    lower: decoded('hexadecimal', 'unhex'),
  },
  {
    signature: 'UUID_STRING()',
    summary: 'A random UUID, another for each row.',
    examples: { 'LENGTH(UUID_STRING())': '36' },
    lower: () => computed([], TEXT, () => 'uuid()::VARCHAR'),
  },
];
