/** Text, or XQuery that is filled into text. */
export type TemplatePart = string | { readonly code: string };
export type Parts = readonly TemplatePart[];

/** Text that would be read as a formula, or refused as one that lacks its `=`. */
const LIKE_A_FORMULA = /^(=|\s*\$(input|output|temp|state|run)\.)/i;

export function isField(code: string): boolean {
  return /^\$[\p{L}\p{N}_.-]+$/u.test(code);
}

/** Text as a string of a formula. */
export function quoted(text: string): string {
  return `'${text.replaceAll('&', '&amp;').replaceAll("'", "''")}'`;
}

/** Parenthesises code, unless it is already safe as an operand. */
export function operand(code: string): string {
  return /^(?:[$\p{L}\p{N}_./@[\]-]+|'[^']*'|[\w:-]+\([^()]*\))$/u.test(code) ? code : `(${code})`;
}

/** A formula for a member, whatever its name. */
export function member(owner: string, name: string): string {
  const isPlain = isField(owner) && /^[A-Za-z_][\w-]*$/.test(name);
  return isPlain ? `${owner}.${name}` : `util:member(${owner}, ${quoted(name)})`;
}

/** Drops empty text, and merges adjacent text. */
export function joined(parts: Parts): Parts {
  const result: TemplatePart[] = [];
  for (const part of parts) {
    if (typeof part === 'string' && typeof result.at(-1) === 'string') result.push(result.pop() + part);
    else if (part !== '') result.push(part);
  }
  return result;
}

export function asFormula(parts: Parts): string {
  const enclosed = (code: string): string => (parts.length === 1 ? code : operand(code));
  return parts.map((part) => (typeof part === 'string' ? quoted(part) : enclosed(part.code))).join(' || ') || "''";
}

/** As a definition's value: text with `{$fields}` where all its code `fillsIn`, and else a formula. */
export function asValue(parts: Parts, fillsIn = isField): string {
  const [head = ''] = parts;
  const misleads = typeof head === 'string' ? LIKE_A_FORMULA.test(head) : parts.length === 1;
  if (misleads || parts.some((part) => typeof part !== 'string' && !fillsIn(part.code))) return `= ${asFormula(parts)}`;
  return parts
    .map((part) => (typeof part === 'string' ? part.replaceAll('{$', () => '{$$') : `{${part.code}}`))
    .join('');
}
