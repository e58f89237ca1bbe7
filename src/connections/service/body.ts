import { parseXml } from '#formats/xml/parse.ts';
import { escapeXml, jsonToXml } from '#formats/xml/write.ts';
import { FaultError } from '#model/fault.ts';
import type { Field } from '#model/fields.ts';
import { isObject, type Json, plainText } from '#model/json.ts';
import type { BodySyntax, RequestTemplate, TextBody } from '#model/service.ts';
import type { Evaluate } from './evaluate.ts';
import { typedJson, typedText } from './json-text.ts';
import { encodePairs, escapeForQuery } from './url.ts';

export const CONTENT_TYPES: Readonly<Record<BodySyntax, string>> = {
  json: 'application/json',
  xml: 'application/xml; charset=utf-8',
  form: 'application/x-www-form-urlencoded',
  text: 'text/plain; charset=utf-8',
};

export async function bodyText(body: TextBody, evaluate: Evaluate): Promise<string> {
  if (body.kind === 'template') return fill(body.template, body.syntax, evaluate);
  const value = await evaluate(body.value);
  const { type } = body.value;
  switch (body.syntax) {
    case 'json':
      return value === null && (body.nulls ?? 'send') !== 'send' ? '' : typedJson(value, type, body.nulls);
    case 'text':
      return typedText(value, type);
    case 'form':
      if (value === null || isObject(value)) return encodePairs('', value);
      throw new FaultError('Input.Invalid', 'The form should be an object of names and values.');
    case 'xml':
      if (isObject(value)) return jsonToXml(value, type.fields, body.nulls === 'send');
      // One whole element, so that it cannot close the envelope around it.
      if (value !== null) parseXml(plainText(value));
      return plainText(value).trimStart();
  }
}

async function fill(template: RequestTemplate, syntax: BodySyntax, evaluate: Evaluate): Promise<string> {
  let text = '';
  let inQuotes = false;
  for (const part of template) {
    if (typeof part === 'string') {
      const quotes = part.replace(/\\.|[^"]/gs, '').length;
      if (quotes % 2 === 1) inQuotes = !inQuotes;
      text += part;
    } else {
      text += ESCAPES[syntax](await evaluate(part), part.type, inQuotes);
    }
  }
  return text;
}

const ESCAPES: Readonly<Record<BodySyntax, (value: Json, type: Field, inQuotes: boolean) => string>> = {
  text: typedText,
  form: (value, type) => escapeForQuery(typedText(value, type)),
  json: (value, type, inQuotes) =>
    inQuotes ? JSON.stringify(typedText(value, type)).slice(1, -1) : typedJson(value, type),
  xml(value, type) {
    if (isObject(value)) return jsonToXml(value, type.fields);
    if (!Array.isArray(value)) return escapeXml(plainText(value));
    throw new FaultError(
      'Input.Invalid',
      'A list cannot be filled into XML text. Write "xml" as a map, to repeat an element.',
    );
  },
};
