import { type Field, TEXT } from '#model/fields.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { STAGE } from '#model/resources.ts';
import { Unconverted } from '../api/service.ts';
import type { Written } from '../asset.ts';
import { member } from '../formulas.ts';
import { fieldName, Names } from '../names.ts';
import { descriptionOf, writtenField } from '../written.ts';
import { objectIn, textIn } from './document.ts';
import { type Inputs, styled } from './inputs.ts';
import type { Schemas, TypeOf } from './schema.ts';

/** The kinds of content, the preferred first. */
const KINDS = [
  ['json', /^application\/json\b/],
  ['json', /[/+]json\b|^\*\/\*/],
  ['form', /form-urlencoded/],
  ['multipart', /^multipart\/form-data/],
  ['xml', /[/+]xml\b/],
  ['text', /^text\/|yaml|ndjson|jsonl|graphql|sql|jwt/],
  ['base64', /./],
] as const;

interface Media {
  readonly kind: (typeof KINDS)[number][0];
  /** Absent for a range such as `image/*`, and for the default type. */
  readonly type?: string;
  readonly schema: Json | undefined;
  readonly encoding: JsonObject;
}

function mediaOf(owner: JsonObject | undefined, schemas: Schemas): Media | undefined {
  const offered = Object.entries(objectIn(owner?.content));
  for (const [kind, pattern] of KINDS) {
    const [type, media] = offered.find(([each]) => pattern.test(each.toLowerCase())) ?? [];
    if (type === undefined) continue;
    const { schema, encoding } = objectIn(media);
    const isNamed = !type.includes('*') && type !== 'application/json';
    return {
      kind: kind === 'json' && schemas.isFile(schema) ? 'base64' : kind,
      type: isNamed ? type : undefined,
      schema,
      encoding: objectIn(encoding),
    };
  }
  return undefined;
}

export interface ApiBody {
  readonly keys: Written;
  readonly contentType?: string;
}

/** A form's fields are inputs of their own. Any other body is the input `body`. */
export function requestBody(
  body: JsonObject | undefined,
  inputs: Inputs,
  schemas: Schemas,
  typeOf: TypeOf,
): ApiBody | undefined {
  const media = mediaOf(body, schemas);
  if (!body || !media) return undefined;
  const { kind, type: contentType, schema, encoding } = media;
  const whole = (field: Field, says?: string): string => {
    const description = [descriptionOf(body.description) ?? field.description, says].filter(Boolean).join(' ');
    return `= ${inputs.add('body', { ...field, ...(body.required === true && { required: true }), ...(description && { description }) })}`;
  };
  if (kind === 'json') return { keys: { json: whole(typeOf([schema], 'request')), nulls: 'omit-empty' }, contentType };
  if (kind === 'xml' || kind === 'text') return { keys: { [kind]: whole(TEXT) }, contentType };
  if (contentType?.startsWith('multipart/') && kind === 'base64')
    throw new Unconverted(`Its body is ${contentType}, which is not imported.`);
  if (kind === 'base64') return { keys: { base64: whole(TEXT, 'In Base64.') }, contentType };

  const properties = schemas.propertiesOf(schema);
  if (properties.length === 0) {
    if (kind === 'form') return { keys: { form: whole({ type: 'object' }) } };
    throw new Unconverted('It does not say which parts its body has.');
  }
  const members = properties.map(([name, property, isRequired]) => {
    const declared = typeOf([property], 'request');
    const field = { ...declared, ...(isRequired && { required: true }) };
    if (kind === 'form' || !schemas.isFile(property)) {
      return [name, `= ${styled(inputs.add(name, field), field, objectIn(encoding[name]))}`];
    }
    const description = [field.description, `The path of a file in ${STAGE}.`].filter(Boolean).join(' ');
    const partType = textIn(objectIn(encoding[name]).contentType);
    const path = `= ${inputs.add(name, { ...field, description })}`;
    return [name, { connection: STAGE, path, contentType: /^[^*,]+$/.test(partType) ? partType : undefined }];
  });
  return { keys: { [kind]: Object.fromEntries(members) } };
}

/** An action's `response` and `output`, and what it asks for with `Accept`. */
export function replyOf(
  responses: readonly JsonObject[],
  schemas: Schemas,
  typeOf: TypeOf,
): { keys: Written; accept?: string } {
  const medias = responses.flatMap((response) => mediaOf(response, schemas) ?? []);
  const kinds = new Set(medias.map(({ kind }) => kind));
  const kind = kinds.size === 1 ? medias[0]?.kind : undefined;
  const body =
    kind === 'json'
      ? typeOf(
          medias.map(({ schema }) => schema),
          'reply',
        )
      : undefined;
  const format = kind === 'xml' || kind === 'text' || kind === 'base64' ? kind : undefined;
  const response = format ? { format } : body && body.type !== 'any' ? { body: writtenField(body) } : undefined;

  const names = new Names(['status', 'body']);
  const declared = new Set(responses.flatMap((each) => Object.keys(objectIn(each.headers))));
  const headers = [...declared]
    .filter((name) => !/^access-control-/i.test(name))
    .map((name) => [names.take(fieldName(name)), `= ${member('$response.headers', name.toLowerCase())}`]);
  const output = { status: '= $response.status', body: '= $response.body', ...Object.fromEntries(headers) };
  return { keys: { response, output: headers.length > 0 ? output : undefined }, accept: kind && medias[0]?.type };
}
