import { messageOf } from '#model/fault.ts';
import type { Field, Fields } from '#model/fields.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { HttpShape } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import { parseJson } from '#model/parse-json.ts';
import { decodeText, type RequestBody } from './body.ts';
import { refusal } from './response.ts';

const FORM = 'application/x-www-form-urlencoded';

/** A name of a query or a form, which may come again, and its values. */
export type FormPair = readonly [name: string, values: readonly string[]];

/** The members of a JSON body or the pairs of a form; or the whole body, where one field is to take that. */
export async function readBodyFields(
  body: RequestBody,
  fields: Fields,
  { request }: HttpShape = {},
): Promise<JsonObject | FormPair[]> {
  return request === undefined ? readBody(body) : { [request]: await readWhole(body, own(fields, request)) };
}

async function readBody(body: RequestBody): Promise<JsonObject | FormPair[]> {
  const { type, bytes, charset } = body;
  if (/[/+]json$/.test(type)) return readJson(decodeText(bytes, charset));
  if (type === 'multipart/form-data') return readMultipart(body);
  if (!['', 'text/plain', FORM].includes(type)) {
    throw refusal(415, `Send JSON or a form, not ${type}.${type.endsWith('xml') ? ' XML goes to the SOAP URL.' : ''}`);
  }
  // `curl -d` labels any body as a form, and `fetch` labels it as plain text.
  const text = decodeText(bytes, charset);
  if (/^\s*[{[]/.test(text)) return readJson(text);
  if (type === FORM) return readForm(body);
  throw refusal(415, `Say what the body is: send the Content-Type application/json or ${FORM}.`);
}

/** A text field takes the body as it came. Any other takes JSON, or the content of XML's root element. */
async function readWhole({ type, bytes, charset }: RequestBody, field: Field | undefined): Promise<Json> {
  const text = decodeText(bytes, charset);
  if (field?.type === 'text') return text;
  if (!type.endsWith('xml')) return parseBody(text);
  const [{ parseXml }, { xmlToJson }] = await Promise.all([
    import('#formats/xml/parse.ts'),
    import('#formats/xml/to-json.ts'),
  ]);
  try {
    return xmlToJson(parseXml(text), field);
  } catch (error) {
    throw refusal(400, messageOf(error));
  }
}

function parseBody(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw refusal(400, `The body is not valid JSON: ${messageOf(error)}`);
  }
}

function readJson(text: string): JsonObject {
  const value = text.trim() === '' ? {} : parseBody(text);
  if (isObject(value)) return value;
  throw refusal(400, 'The body should be one JSON object, with a member for each input field.');
}

/** Not URLSearchParams, which knows only UTF-8 and replaces what it cannot read. */
function readForm({ bytes, charset }: RequestBody): FormPair[] {
  const toByte = (_escape: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  const decode = (escaped: string): string =>
    decodeText(Buffer.from(escaped.replaceAll('+', ' ').replace(/%([\da-f]{2})/gi, toByte), 'latin1'), charset);
  // A form that was saved as a file ends in white space. White space in a value would be escaped.
  const text = bytes.toString('latin1', 0, bytes.findLastIndex((byte) => byte > 0x20) + 1);
  return text.split('&').map((pair) => {
    const [name = '', ...value] = pair.split('=');
    return [decode(name).trim(), [decode(value.join('='))]];
  });
}

/** An uploaded file gives its text. */
async function readMultipart({ bytes, declared }: RequestBody): Promise<FormPair[]> {
  const text = decodeText(bytes);
  const form = await new Response(text, { headers: { 'content-type': declared } }).formData().catch(() => {
    throw refusal(400, 'The body is not a multipart form with the boundary that its Content-Type names.');
  });
  return Promise.all(
    [...form].map(
      async ([name, part]): Promise<FormPair> => [name, [typeof part === 'string' ? part : await part.text()]],
    ),
  );
}
