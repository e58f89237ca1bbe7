/** How Informatica formats a date unless it is told otherwise. */
export const DEFAULT_DATE_FORMAT = 'MM/DD/YYYY HH24:MI:SS';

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

/** Empty for UTF-8, and nothing for a code page that cannot be read, such as EBCDIC. */
export function encodingOf(codePage: string): string | undefined {
  const found = ENCODINGS.find(([pattern]) => pattern.test(codePage));
  return found && codePage.replace(...found).toLowerCase();
}

/** Informatica writes a tab as `\011` or `\t`. */
export function delimiterOf(written: string): string {
  const plain = written.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return plain.replace(/^(\\t|tab)$/i, '\t') || ',';
}
