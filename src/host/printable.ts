/** For text that may quote anyone's data, which must neither steer a terminal nor break XML. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cs}\uFFFE\uFFFF]/gu, '�');
}

/** The same on one line, and of the same length. */
export function printableLine(text: string): string {
  return printable(text).replaceAll('\n', '↵').replaceAll('\t', '→');
}
