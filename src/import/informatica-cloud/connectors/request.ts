import type { Element } from 'slimdom';
import type { Field } from '#model/fields.ts';
import { OWN_HEADER, onlyReads, Unconverted } from '../../api/service.ts';
import type { Members, Written } from '../../asset.ts';
import { attribute } from '../../elements.ts';
import { asFormula, asValue } from '../../formulas.ts';
import { mapOf } from '../../written.ts';
import { customBody } from './body.ts';
import type { ActionBinding } from './inheritance.ts';
import type { Translator } from './translator.ts';

/** A value that Informatica places by itself: an input that is not marked `nogen`, or one of the other parameters. */
interface Placed {
  readonly name: string;
  readonly value: string;
  /** Informatica's name for it. */
  readonly type?: string;
}

export interface RequestContext {
  readonly input: Members;
  readonly translator: Translator;
  remark(text: string): void;
}

export interface ConnectorRequest extends Written {
  headers?: Written;
}

const STRUCTURED = /^(reference|object|objectlist|xml)$/;

/** A request's `query`, `headers` and body. */
export function requestKeys(binding: ActionBinding, context: RequestContext): ConnectorRequest {
  const { translator, remark } = context;
  const others = binding.otherParams.map(({ name, text }): Placed => {
    const parts = translator.template(text, name);
    translator.define(name, `(${asFormula(parts)})`);
    return { name, value: asValue(parts) };
  });
  const inputs = binding.parameters.filter((each) => attribute(each, 'nogen') !== 'true');
  const placed = [...inputs.map((each) => placedInput(each, context.input)), ...others];

  const headers = new Map<string, [string, string]>();
  for (const { name, text } of binding.headers) {
    if (OWN_HEADER.test(name)) remark(`Its header ${name} is left to the connection.`);
    else headers.set(name.toLowerCase(), [name, asValue(translator.template(text, name))]);
  }
  const { query = [], contentType, keys } = bodyOf(binding, placed, headers.get('content-type')?.[1] ?? '', context);
  if (contentType && !headers.has('content-type')) headers.set('content-type', ['Content-Type', contentType]);
  return { query: pairsOf(query, binding), headers: mapOf([...headers.values()]), ...keys };
}

function placedInput(parameter: Element, input: Members): Placed {
  const name = attribute(parameter, 'name') ?? '';
  return { name, value: `= $input.${input[name]?.name}`, type: attribute(parameter, 'type')?.toLowerCase() };
}

interface Body {
  readonly keys?: Written;
  readonly query?: readonly Placed[];
  readonly contentType?: string;
}

function bodyOf(binding: ActionBinding, placed: readonly Placed[], contentType: string, context: RequestContext): Body {
  const { body, verb, parameters } = binding;
  const { generateUsing: way = '', text = '' } = body ?? {};
  const files = parameters.filter((each) => attribute(each, 'type')?.startsWith('attachment'));
  const [file] = files;
  if (file && files.length === 1 && attribute(file, 'type') === 'attachment' && body && !way && !text.trim()) {
    const attachment = placedInput(file, context.input).value;
    return { keys: { base64: `${attachment}.base64` }, contentType: `${attachment}.contentType` };
  }
  if (file && !text.includes(`$${attribute(file, 'name')}`)) {
    throw new Unconverted('It sends attachments as parts. Write them under "multipart", as files of a connection.');
  }
  if (!body || onlyReads(verb) || /^(url|none)$/i.test(way)) return { query: placed };
  if (/^form/i.test(way)) return { keys: { form: pairsOf(placed, binding) ?? {} } };
  if (/json/i.test(way)) return generatedJson(placed, /unwrapped/i.test(way), context);
  if (way && !/^custom$/i.test(way)) throw new Unconverted(`Its body is generated as "${way}", which is not imported.`);
  if (text.trim()) return customBody(text, contentType, context.translator, (code) => typeOf(code, context.input));
  if (placed.length > 0) {
    context.remark(
      `Its body is empty, so ${placed.map(({ name }) => name).join(', ')} is not sent, as in the original.`,
    );
  }
  return {};
}

/** Unwrapped, a lone object is the body itself. So is the one that an import from Swagger has named as the body. */
function generatedJson(placed: readonly Placed[], isUnwrapped: boolean, { remark }: RequestContext): Body {
  const objects = placed.filter(({ type = '' }) => STRUCTURED.test(type));
  const whole = isUnwrapped && objects.length === 1 ? objects[0] : undefined;
  if (!whole || (placed.length > 1 && !/body$/i.test(whole.name))) {
    return { keys: { json: mapOf(placed.map(({ name, value }) => [name, value])) ?? {}, nulls: 'omit-empty' } };
  }
  const query = placed.filter((each) => each !== whole);
  if (query.length > 0) remark(`Its input ${whole.name} is the body, and its other inputs go into the query.`);
  return { keys: { json: whole.value, nulls: 'omit-empty' }, query };
}

/** The choices of a multi-select list come with semicolons between them, and `multiUsing` says how they are sent. */
function pairsOf(placed: readonly Placed[], { multiUsing = 'semicolon' }: ActionBinding): Written | undefined {
  return mapOf(
    placed.map(({ name, value, type }) => {
      if (type !== 'multipicklist' || /semicolon/i.test(multiUsing)) return [name, value];
      if (/comma/i.test(multiUsing)) return [name, `${value} ! translate(., ';', ',')`];
      if (/bracket/i.test(multiUsing)) return [`${name}[]`, `= tokenize(${value.slice(2)}, ';')`];
      throw new Unconverted(`It sends the choices of ${name} as "${multiUsing}", which is not imported.`);
    }),
  );
}

export function typeOf(code: string, input: Members): Field | undefined {
  return Object.values(input).find(({ name }) => code === `$input.${name}`)?.field;
}
