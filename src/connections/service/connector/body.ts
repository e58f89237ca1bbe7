import { parseXmlDocument } from 'slimdom';
import { parse } from '#loader/parse.ts';
import type { Site } from '#loader/site.ts';
import { messageOf } from '#model/fault.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { BodySyntax, MultipartPart, RequestTemplate, TextBody } from '#model/service.ts';
import { formulaIn } from '#xquery/check/formula-source.ts';
import type { ConnectionCatalog } from '../../catalog.ts';
import { checkHoldsFiles } from '../../files/action-schemas.ts';
import type { ActionFormulas } from './formulas.ts';
import { partSchema } from './schema.ts';

/** A map, list or formula is a value to be written in `syntax`. Other text is already written in it. */
export function compileBody(
  written: Json,
  syntax: BodySyntax,
  site: Site,
  formulas: ActionFormulas,
): TextBody | undefined {
  if (typeof written !== 'string' || formulaIn(written, site)) {
    const value = syntax === 'json' ? formulas.json(written, site) : formulas.value(written, site);
    return { kind: 'value', syntax, value };
  }
  const template = formulas.template(syntax === 'text' ? written : written.trim(), site);
  const detail = template && mistakeIn(template, syntax);
  if (detail) return site.report('invalid-request', { detail });
  return template && { kind: 'template', syntax, template };
}

function mistakeIn(template: RequestTemplate, syntax: BodySyntax): string | undefined {
  const filled = (sample: string): string =>
    template.map((part) => (typeof part === 'string' ? part : sample)).join('');
  try {
    if (syntax === 'json') JSON.parse(filled('0'));
    // It may be several elements, and in an envelope it may use the envelope's prefix.
    if (syntax === 'xml')
      parseXmlDocument(`<body xmlns:soap="urn:soap">${filled('').replace(/^<\?xml\s[^>]*>/, '')}</body>`);
    return undefined;
  } catch (error) {
    return `This is not well-formed ${syntax.toUpperCase()}: ${messageOf(error).split('\n')[0]}`;
  }
}

export function compileParts(
  written: JsonObject,
  site: Site,
  formulas: ActionFormulas,
  catalog: ConnectionCatalog,
): MultipartPart[] {
  return Object.entries(written).flatMap(([name, each]) => {
    const here = site.at(name);
    const described = isObject(each) && ('connection' in each || 'content' in each);
    if (!described) return { name, value: formulas.json(each, here) };
    const keys = parse(partSchema, each, here);
    if (!keys) return [];
    const { connection, path, content, filename, contentType } = keys;
    const named = { name, contentType, filename: filename ? formulas.value(filename, here.at('filename')) : undefined };
    if (connection === undefined) return { ...named, value: formulas.json(content ?? null, here.at('content')) };
    if (path === undefined || content !== undefined) {
      return (
        here.reportKey('invalid-request', { detail: 'A part has "connection" and "path", or else "content".' }) ?? []
      );
    }
    checkHoldsFiles(connection, here.at('connection'), catalog);
    return { ...named, connection, value: formulas.value(path, here.at('path')) };
  });
}
