import type { Field } from '#model/fields.ts';
import type { Written } from '../../asset.ts';
import { asFormula, asValue, isField, type Parts } from '../../formulas.ts';
import type { Translator } from './translator.ts';
import { readExpression } from './xquery.ts';

export interface CustomBody {
  readonly keys: Written;
  /** For an action that names none. */
  readonly contentType?: string;
}

/** A body that was typed into the binding. `typeOf` tells the type of a formula that is an input. */
export function customBody(
  written: string,
  contentType: string,
  translator: Translator,
  typeOf: (code: string) => Field | undefined,
): CustomBody {
  const text = written
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*<\?xml\s[^>]*>/, '')
    .trim();
  if (text.startsWith('<')) return { keys: { xml: `= ${translator.expression(readExpression(text))}` } };
  const parts = translator.template(text);
  const [start = ''] = parts;
  const isObject = (code: string): boolean => ['object', 'any', 'list'].includes(typeOf(code)?.type ?? '');

  if (/xml/i.test(contentType)) {
    const serialized = wrapFields(parts, (code) => (isObject(code) ? 'util:toXML' : undefined));
    return { keys: { text: `= ${asFormula(serialized)}` } };
  }
  if (/form-urlencoded/i.test(contentType)) {
    return { keys: escaped(parts, (_, before) => (before.endsWith('=') ? 'encode-for-uri' : undefined)) };
  }
  if (!/json/i.test(contentType) && !(contentType === '' && typeof start === 'string' && /^[[{]/.test(start))) {
    return { keys: { text: asValue(parts) } };
  }
  // Text outside quotes is JSON that the caller has written.
  const keys = escaped(parts, (code, before) => {
    if (before.replace(/\\.|[^"]/gs, '').length % 2 === 1) return 'util:escapeJSON';
    return (typeOf(code)?.type ?? 'text') === 'text' ? undefined : 'util:toJSON';
  });
  return { keys, contentType: 'application/json' };
}

/** Returns the escaping function for a field, given all the text before it. */
type Escape = (code: string, before: string) => string | undefined;

/**
 * A template escapes every field automatically. If one must be inserted raw, a formula escapes the others explicitly.
 */
function escaped(parts: Parts, escapeOf: Escape): Written {
  const wrapped = wrapFields(parts, escapeOf);
  const escapesAll =
    parts.length > 1 && parts.every((part, index) => typeof part === 'string' || part !== wrapped[index]);
  const isPlain = parts.every((part) => typeof part === 'string');
  return { text: escapesAll || isPlain ? asValue(parts) : `= ${asFormula(wrapped)}` };
}

function wrapFields(parts: Parts, escapeOf: Escape): Parts {
  let before = '';
  return parts.map((part) => {
    if (typeof part === 'string') before += part;
    const name = typeof part !== 'string' && isField(part.code) && escapeOf(part.code, before);
    return name ? { code: `${name}(${part.code})` } : part;
  });
}
