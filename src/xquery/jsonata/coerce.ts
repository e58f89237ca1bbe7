import { BOOLEAN, listOf, TEXT } from '#model/fields.ts';
import { isDateType, isNumeric, mayBeList, NUMBER } from '../check/types.ts';
import { wanted } from '../syntax/convert.ts';
import { textOf } from '../values.ts';
import { constant, derive, quote, type Term, using } from './term.ts';

/** As `textOf`. */
export function asText(term: Term): Term {
  const { type, code, sure } = term;
  if (term.constant) return constant(textOf(term.constant.value));
  const text = (written: string): Term => derive([term], written, TEXT, { sure: true });
  if (mayBeList(type) || type.type === 'object') return text(`$_text(${code})`);
  const write = isNumeric(type) ? '$_figures' : type.type === 'boolean' ? '$string' : undefined;
  const written = (name: string): string => (write ? `${write}(${name})` : name);
  return text(sure ? written(code) : using([term], (name) => `${name} = null ? "" : ${written(name)}`));
}

/** Texts, one after another. */
export function joinTexts(texts: readonly Term[]): Term {
  const parts: Term[] = [];
  for (const text of texts) {
    const before = parts.at(-1)?.constant;
    if (before && text.constant) parts.splice(-1, 1, constant(`${before.value}${text.constant.value}`));
    else if (text.constant?.value !== '') parts.push(text);
  }
  if (parts.length <= 1) return parts[0] ?? constant('');
  // JSONata goes one level deeper for each &, and AWS stops at about 100.
  const codes = parts.map(({ code }) => code);
  return derive(parts, parts.length > 12 ? `$join([${codes.join(', ')}])` : `(${codes.join(' & ')})`, TEXT, {
    sure: true,
  });
}

/** XQuery's effective boolean value. Several items are true, where XQuery would fail. */
export function asTruth(term: Term): Term {
  const { type, code, sure } = term;
  const truth = (written: string): Term => derive([term], written, BOOLEAN, { sure: true });
  if (term.constant && (term.constant.value === null || typeof term.constant.value !== 'object')) {
    return constant(Boolean(term.constant.value));
  }
  if (type.type === 'boolean') return sure ? term : truth(`(${code} = true)`);
  if (type.type === 'object') return truth(`(${code} != null)`);
  return truth(mayBeList(type) ? `$_true(${code})` : `$boolean(${code})`);
}

/**
 * A number, null, or the text of a number that is too long to compute with. Undefined for a date, which XQuery computes
 * with.
 */
export function asNumber(term: Term): Term | undefined {
  const { type, code, sure } = term;
  if (isDateType(type) || isDateType(type.of ?? type)) return undefined;
  if (type.type === 'integer' || (type.type === 'number' && sure)) return term;
  if (type.type === 'number') return derive([term], `$_double(${code})`, NUMBER);
  const values = mayBeList(type) ? `$_values(${code})` : code;
  return derive([term], `$_number(${values}, ${quote(`The value should be ${wanted('number')}`)})`, NUMBER, {
    fallible: true,
  });
}

/** The sequence that a value is, as a list. */
export function asItems(term: Term): Term {
  const { type, code, sure } = term;
  if (type.type === 'list') return term;
  if (term.constant) return constant([term.constant.value ?? []].flat(), listOf(type));
  return derive([term], sure ? `[${code}]` : using([term], (name) => `${name} = null ? [] : [${name}]`), listOf(type));
}
