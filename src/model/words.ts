/** `1 row`, `2 rows`. `written` is the count as it is to be shown, where that is not its plain digits. */
export function plural(count: number, noun: string, written = String(count)): string {
  return `${written} ${noun}${count === 1 ? '' : 's'}`;
}
