import { Document, Element, Node } from 'slimdom';
import { parseXml } from '#formats/xml/parse.ts';
import { messageOf } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { parseJson } from '#model/parse-json.ts';
import { jsonOf, memberOf, textOf } from '../../values.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure, type Item } from '../items.ts';
import { toXml } from '../to-json.ts';

function readJson(text: string): Json {
  try {
    return text.trim() === '' ? null : parseJson(text);
  } catch (error) {
    throw failure('FOJS0001', `The text is not JSON: ${messageOf(error)}`);
  }
}

function readXml(text: string): Element | null {
  try {
    return text.trim() === '' ? null : parseXml(text);
  } catch (error) {
    throw failure('FODC0006', messageOf(error));
  }
}

/** A serialization parameter, out of a map, XQuery's `serialization-parameters`, or the `xsl:output` that Saxon takes. */
function parameter(parameters: readonly Item[], name: string, evaluation: Evaluation): string {
  const [given] = parameters;
  if (!(given instanceof Element)) return textOf(memberOf(evaluation.json(parameters), name));
  const child = given.children.find(({ localName }) => localName === name);
  return given.getAttribute(name) ?? child?.getAttribute('value') ?? child?.textContent ?? '';
}

function serialize(this: Evaluation, items: Item[], parameters: Item[] = []): string {
  const read = (name: string): string => parameter(parameters, name, this);
  if (read('method') === 'json') return jsonOf(this.json(items));
  if (read('method') === 'text') return this.text(items);
  const indent = /^(yes|true|1)$/.test(read('indent'));
  const parts = items.map((item) =>
    toXml(item instanceof Node ? item : this.boxes.document.createTextNode(this.text([item])), this.boxes, indent),
  );
  const declaration = /^(no|false|0)$/.test(read('omit-xml-declaration'))
    ? '<?xml version="1.0" encoding="UTF-8"?>'
    : '';
  return declaration + parts.join(items.some((item) => item instanceof Node) ? '' : ' ');
}

const attached =
  (key: string) =>
  (attachment: Json): string =>
    textOf(memberOf(attachment, key));

export const DOCUMENTS: Library = {
  'parse-xml': (text: string) => readXml(text)?.ownerDocument ?? null,
  'util:parseXML': readXml,
  'util:parseDocument'(text: string) {
    if (/^\s*(<|$)/.test(text)) return readXml(text)?.ownerDocument ?? null;
    const value = /^\s*[[{]/.test(text) ? readJson(text) : text;
    const document = new Document();
    document.append(this.boxes.box('root', value, undefined, true));
    return document;
  },
  'parse-json': (text: string) => [readJson(text)].filter((value) => value !== null),
  'util:parseJSON'(text: string) {
    return this.boxes.box('root', readJson(text));
  },
  serialize,
  'saxon:serialize': serialize,
  'util:toXML'(items: Item[]) {
    return items.map((item) => (item instanceof Node ? toXml(item, this.boxes) : this.text([item]))).join('');
  },
  'util:toJSON': jsonOf,
  'util:simplifyXml'(items: Item[]) {
    return this.boxes.box(items[0] instanceof Element ? items[0].localName : 'root', this.json(items));
  },
  'util:member'(value: Json, name: string) {
    return this.boxes.box(name, memberOf(value, name));
  },

  'sff:createAttachmentFromBase64'(name: string, base64: string, contentType: string) {
    return this.boxes.box('attachment', { name, contentType, base64 });
  },
  'sff:getBase64FromAttachment': attached('base64'),
  'sff:getAttachmentName': attached('name'),
  'sff:getAttachmentContentType': attached('contentType'),
  'sff:getAttachmentSize': (attachment: Json) => Buffer.from(textOf(memberOf(attachment, 'base64')), 'base64').length,
};
