import { type Element, parseXmlDocument } from 'slimdom';
import { FaultError, messageOf } from '#model/fault.ts';

const MAX_DEPTH = 100;

/** Each element takes over a kilobyte of memory while the document is read. */
const MAX_ELEMENTS = 250_000;

/** Comments, CDATA and instructions, which may hold anything; then a DTD, an end tag and a start tag. */
const MARKUP =
  /<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<\?.*?(?:\?>|$)|(<!DOCTYPE)|(<\/)|(<[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*>)/gs;

/** The root element. XML that is malformed, has a DTD or nests too deeply is the fault `Data.Invalid`. */
export function parseXml(text: string): Element {
  refuseDtdAndExcess(text);
  try {
    // Servers' templates often leave a blank line before the declaration.
    return parseXmlDocument(text.trimStart(), { treatCDataAsText: true }).documentElement as Element;
  } catch (cause) {
    const [what, where = ''] = messageOf(cause).split('\n');
    const place = /line \d+, character \d+/.exec(where)?.[0];
    throw new FaultError('Data.Invalid', `The XML is not well-formed${place ? ` at ${place}` : ''}: ${what}`);
  }
}

/** Before parsing, since the parser would expand a DTD's entities, and its time grows with the square of the depth. */
function refuseDtdAndExcess(text: string): void {
  let depth = 0;
  let elements = 0;
  for (const [, dtd, endTag, startTag] of text.matchAll(MARKUP)) {
    if (dtd) throw new FaultError('Data.Invalid', 'The XML has a DTD (<!DOCTYPE …>), which is never read.');
    if (endTag) depth--;
    if (startTag && ++elements > MAX_ELEMENTS) {
      throw new FaultError('Data.TooLarge', `The XML has more than ${MAX_ELEMENTS.toLocaleString('en')} elements.`);
    }
    if (startTag && !startTag.endsWith('/>') && ++depth > MAX_DEPTH) {
      throw new FaultError('Data.Invalid', `The XML nests deeper than ${MAX_DEPTH} elements.`);
    }
  }
}

/** The first child of that name, in whatever namespace. */
export function childNamed(parent: Element | undefined, localName: string): Element | undefined {
  return parent?.children.find((child) => child.localName === localName);
}
