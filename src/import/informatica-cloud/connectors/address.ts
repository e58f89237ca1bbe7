import { joined, type Parts, type TemplatePart } from '../../formulas.ts';
import type { Attributes } from './attributes.ts';

/** A URL, split after the part that only the connection determines. It has no `base` if a call chooses the host. */
export interface Address {
  readonly whole: Parts;
  readonly base?: Parts;
  readonly rest: Parts;
}

export function addressOf(whole: Parts, attributes: Attributes): Address {
  const computed = { whole, rest: whole };
  const base: TemplatePart[] = [];
  const cut = (...rest: Parts): Address => ({ whole, base: joined(base), rest: joined(rest) });
  for (const [index, part] of whole.entries()) {
    const previous = base.at(-1);
    if (typeof part === 'string') {
      const scheme = /^(https?)?:\/\//i.exec(part)?.[0] ?? '';
      if (index === 0 && !scheme) return computed;
      // An attribute at the start is a whole address, unless the host goes on after it.
      if (index === 1 && !/^[:.]/.test(part)) return cut(...whole.slice(index));
      const end = part.slice(scheme.length).search(/[/?]/);
      base.push(end < 0 ? part : part.slice(0, scheme.length + end));
      if (end >= 0) return cut(part.slice(scheme.length + end), ...whole.slice(index + 1));
      continue;
    }
    const attribute = attributes.of(part.code);
    if (attribute && (index > 0 || !attribute.isSecret)) base.push(part);
    else if (previous === undefined || (typeof previous === 'string' && /[-.:/]$/.test(previous))) return computed;
    else return cut(...whole.slice(index));
  }
  return cut();
}
