import type { Element } from 'slimdom';
import { mapValues } from '#model/collections.ts';
import type { Field } from '#model/fields.ts';
import { Unconverted } from '../../api/service.ts';
import type { Members } from '../../asset.ts';
import { attribute, textAt } from '../../elements.ts';
import { asFormula, member, quoted } from '../../formulas.ts';
import { descriptionOf } from '../../written.ts';
import { readsContext } from './context-item.ts';
import type { Translator } from './translator.ts';
import { readExpression } from './xquery.ts';

const NAME = String.raw`\s*["']([^"']+)["']\s*`;
const header = (name: string): string => member('$response.headers', name.toLowerCase());

/** How Informatica's formulas reach the reply, and how Stepgate's do. */
const REPLY: readonly (readonly [RegExp, (...groups: string[]) => string])[] = [
  [/\$RESTResponse\/+(?:[\w*]+:)?payload\b(?:\/text\(\))?(?![/[])/g, () => '$response.text'],
  [
    /\$RESTResponse\/+(?:[\w*]+:)?(?:code|statusCode)\b(?:\/text\(\))?|\$ResponseStatusCode\b/g,
    () => '$response.status',
  ],
  [new RegExp(String.raw`\$ResponseHeaders\[\s*@name\s*=${NAME}\](?:/text\(\))?`, 'g'), header],
  [
    new RegExp(String.raw`svc:responseHeaderExists\(\s*\$ResponseHeaders\s*,${NAME}\)`, 'g'),
    (name) => `exists(${header(name)})`,
  ],
  [
    new RegExp(String.raw`svc:getResponseHeader\(\s*\$ResponseHeaders\s*,${NAME}(?:,([^()]+))?\)`, 'g'),
    (name, otherwise) => (otherwise ? `(${header(name)}, ${otherwise.trim()})[1]` : header(name)),
  ],
];

/**
 * Informatica does not validate a reply against its process object, and real replies often differ, so objects stay
 * open.
 */
export function openOutputs(outputs: Members): Members {
  const open = ({ type, description }: Field): Field => ({
    type: type === 'object' ? 'any' : type === 'date' || type === 'datetime' ? 'text' : type,
    description: descriptionOf(description),
  });
  return mapValues(outputs, ({ name, field }) => ({ name, field: open(field) }));
}

export function writtenOutput({ type, description }: Field, value: string | null): unknown {
  return type === 'any' && !description && value !== null ? value : { type, description, value };
}

/** The formula for an output field. */
export function outputFormula(element: Element, { type }: Field, translator: Translator): string {
  const isStructured = type === 'any' || type === 'list';
  const path = attribute(element, 'xmlElement');
  const property = attribute(element, 'property') ?? (path && /^[\w-]+$/.test(path) ? path : undefined);
  const headerName = attribute(element, 'responseHeader');
  const xquery = textAt(element, 'xquery');
  if (attribute(element, 'responseStatusCode') === 'true') return '$response.status';
  if (headerName) return header(headerName);
  if (attribute(element, 'entireResponse') === 'true' || path === '.') {
    return isStructured ? '$response.content' : '$response.text';
  }
  if (property) return propertyFormula(property, type);
  if (!xquery && !path) {
    throw new Unconverted(
      `Its output ${attribute(element, 'name')} is taken from the reply in a way that is not imported.`,
    );
  }
  const written = xquery ? asFormula(translator.template(xquery)) : translator.expression(readExpression(path ?? ''));
  const code = REPLY.reduce(
    (rest, [pattern, replace]) => rest.replace(pattern, (_, ...groups) => replace(...groups)),
    written,
  );
  const focused = readsContext(code) ? `util:parseDocument($response.text)/* ! (${code})` : code;
  // XML that a formula gives would otherwise come out as its text.
  return isStructured && !/^util:simplifyXml\(/.test(code) ? `util:simplifyXml((${focused}))` : focused;
}

/** A property is found at any depth. The one at the top comes first. */
function propertyFormula(name: string, type: Field['type']): string {
  if (!/^[A-Za-z_][\w.-]*$/.test(name)) return `util:member($response.content, ${quoted(name)})`;
  const [top, anywhere] = [`$response.content/${name}`, `$response.content//${name}`];
  const found = `if (exists(${top})) then ${top} else ${anywhere}`;
  return type === 'list' || type === 'any' ? found : `(${top}, ${anywhere})[1]`;
}
