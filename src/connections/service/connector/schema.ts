import { z } from 'zod';
import { duration, field, fieldName, longField, shortField, status, value } from '#loader/schemas.ts';
import { isObject } from '#model/json.ts';

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "A header's name holds letters, digits and -.");

export const headersOf = <Value extends z.ZodType>(each: Value): z.ZodRecord<z.ZodString, Value> =>
  z.record(
    headerName.regex(
      /^(?!(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$)/i,
      'This header is set by the connection itself. Leave it out.',
    ),
    each,
  );

const map = z.record(z.string(), value);
const mapOrText = z.union([z.string(), map]);

const input = z.union([
  shortField,
  longField.extend({ testWith: value.optional().describe('The value that test-connection calls the action with.') }),
]);

export const partSchema = z.strictObject({
  content: value.optional().describe('What the part holds.'),
  connection: z.string().optional().describe('The connection that holds the file to send.'),
  path: z.string().optional().describe("The file's path, or a formula for one or several."),
  filename: z.string().optional().describe("The name that the service is told. Default: the file's own."),
  contentType: z.string().optional().describe("The part's media type. Default: by the file's extension."),
});

const request = z.strictObject({
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']))
    .optional()
    .describe('Default: POST for a request with a body, else GET.'),
  path: z.string().default('').describe("What follows the connection's baseUrl, such as /vehicles/{$input.id}."),
  url: z.string().optional().describe('In place of path: a whole address, or what follows the baseUrl, as URL text.'),
  query: mapOrText.optional().describe('Query parameters. A list repeats its name, and an unset value is left out.'),
  headers: headersOf(value).optional().describe('Headers. An unset value is left out.'),
  json: value.optional().describe('A JSON body: a map or list, a formula, or JSON text with {$fields}.'),
  form: mapOrText.optional().describe('A URL-encoded form. An unset value is left out.'),
  xml: mapOrText.optional().describe('An XML body: a map of elements, a formula, or XML text with {$fields}.'),
  text: z.string().optional().describe('A body of plain text.'),
  base64: z.string().optional().describe('A body of bytes, given in Base64.'),
  multipart: map.optional().describe('The parts of a multipart form: values, or { connection, path } for a file.'),
  nulls: z
    .enum(['send', 'omit', 'omit-empty'])
    .optional()
    .describe('What becomes of unset members. Default: json sends null, and xml omits them.'),
});

const soap = z.strictObject({
  action: z
    .string()
    .regex(/^[^"\p{Cc}]*$/u, 'Write the SOAP action without quotes of its own.')
    .default('')
    .describe("The operation's soapAction, as the WSDL gives it."),
  version: z
    .string()
    .pipe(z.enum(['1.1', '1.2']))
    .default('1.1')
    .describe('The version of SOAP.'),
  header: mapOrText.optional().describe("What the envelope's Header holds, written like xml."),
});

const response = z.strictObject({
  format: z
    .enum(['json', 'xml', 'text', 'base64'])
    .optional()
    .describe("How to read the reply. Default: by the reply's content type."),
  body: field
    .optional()
    .describe('The type of $response.body. The reply is converted to it, and check knows its names.'),
});

const paginate = z.strictObject({
  items: z.string().default('$response.body').describe("A formula for one page's items."),
  next: z.string().optional().describe('page, offset, link, or a formula for the next cursor or URL.'),
  param: z.string().optional().describe('The query parameter that takes the cursor, page or offset.'),
  start: z.int().min(0).optional().describe('The first page (default 1) or offset (default 0).'),
  more: z.string().optional().describe('A formula that is false on the last page.'),
  maxPages: z.int().min(1).default(1000).describe('Needing more pages than this is a fault.'),
  of: field.optional().describe('The type of one item.'),
});

export const typedOutput = longField.extend({ value: value.describe('A formula over $response.') });

const actionSchema = z.strictObject({
  description: z.string().optional().describe('What the action does.'),
  todo: z.string().min(1).optional().describe('Why it is not finished. check warns of it, and a call fails.'),
  input: z.record(fieldName, input).default({}).describe('Its arguments, $input in its formulas.'),
  request: request.prefault({}).describe('What is sent.'),
  auth: z.boolean().default(true).describe("Whether it is sent with the connection's auth."),
  accept: z.array(status).optional().describe('HTTP statuses that are no fault, such as 404 or 5xx.'),
  soap: soap.optional().describe('Sends the xml body in a SOAP envelope.'),
  response: response.prefault({}).describe('How the reply is read.'),
  paginate: paginate.optional().describe('Follows the reply from page to page.'),
  output: z
    .record(fieldName, value)
    .optional()
    .describe('Formulas over $response, or { type, value }. Default: status and body, or the items of all pages.'),
  timeout: duration.default(30).describe('How long a call may take, unless its step says otherwise.'),
  writes: z.boolean().optional().describe('Whether it changes anything. Default: unless it is GET, HEAD or OPTIONS.'),
  repeatable: z
    .boolean()
    .optional()
    .describe('Whether it is safe to retry automatically. Default: if it writes nothing, or is PUT or DELETE.'),
});

const parameter = z.union([
  shortField,
  longField.extend({ secret: z.boolean().optional().describe('A connection must give it as { secret: name }.') }),
]);

/** `soap` may also stand inside `request`, with the body that it wraps. */
function withSoapBeside(written: unknown): unknown {
  if (!isObject(written) || !isObject(written.request) || 'soap' in written) return written;
  const { soap, ...request } = written.request;
  return soap === undefined ? written : { ...written, request, soap };
}

export const connectorSchema = z.strictObject({
  parameters: z
    .record(fieldName, parameter)
    .default({})
    .describe('What each connection sets for itself, $connection in formulas.'),
  actions: z
    .record(
      z.string().regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, "An action's name holds letters, digits, _ and -."),
      z.preprocess(withSoapBeside, actionSchema),
    )
    .describe('What the service offers, by name.'),
});

export type WrittenAction = z.output<typeof actionSchema>;
