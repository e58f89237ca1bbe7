import type { Json, JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { listIn, textIn } from './document.ts';
import type { ApiOperation } from './operations.ts';

const STYLES: Readonly<Record<string, string>> = { ssv: 'spaceDelimited', pipes: 'pipeDelimited', tsv: 'tabDelimited' };

/** An operation of version 2 in the terms of version 3. `settings` are its own keys over those of the description. */
export function fromVersion2(
  settings: JsonObject,
  parameters: readonly JsonObject[],
  responses: readonly JsonObject[],
): Pick<ApiOperation, 'server' | 'parameters' | 'requestBody' | 'responses'> {
  const content = (types: Json | undefined, schema: Json): JsonObject =>
    Object.fromEntries(
      (listIn(types).length > 0 ? listIn(types) : ['application/json']).map((type) => [textIn(type), { schema }]),
    );
  const styleOf = ({ collectionFormat }: JsonObject): JsonObject => ({
    style: own(STYLES, textIn(collectionFormat)) ?? 'form',
    explode: collectionFormat === 'multi',
  });
  const body = parameters.find((each) => each.in === 'body');
  const fields = parameters.filter((each) => each.in === 'formData');
  const byName = (value: (field: JsonObject) => Json): JsonObject =>
    Object.fromEntries(fields.map((each) => [textIn(each.name), value(each)]));
  const consumes = listIn(settings.consumes).map(textIn).join();
  const isMultipart =
    fields.some(({ type }) => type === 'file') || (/multipart/.test(consumes) && !/urlencoded/.test(consumes));
  const required = fields.flatMap((each) => (each.required ? textIn(each.name) : []));
  const form = { schema: { properties: byName((each) => each), required }, encoding: byName(styleOf) };
  const formBody = {
    required: true,
    content: { [isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded']: form },
  };
  const schemes = listIn(settings.schemes);
  const origin =
    textIn(settings.host) &&
    `${schemes.includes('http') && !schemes.includes('https') ? 'http' : 'https'}://${textIn(settings.host)}`;
  return {
    server: `${origin}${textIn(settings.basePath)}`.replace(/\/$/, ''),
    parameters: parameters
      .filter((each) => each !== body && !fields.includes(each))
      .map((each) => ({ ...each, schema: each.schema ?? each, ...styleOf(each) })),
    requestBody: body
      ? { ...body, content: content(settings.consumes, body.schema ?? {}) }
      : fields.length > 0
        ? formBody
        : undefined,
    responses: responses.map((each) => ({
      ...each,
      content: each.schema ? content(settings.produces, each.schema) : {},
    })),
  };
}
