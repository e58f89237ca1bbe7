import type { Field } from '#model/fields.ts';
import type { JsonObject } from '#model/json.ts';
import { OWN_HEADER, Unconverted } from '../api/service.ts';
import { member, type Parts, quoted } from '../formulas.ts';
import { descriptionOf } from '../written.ts';
import { objectIn, textIn } from './document.ts';
import { type Inputs, styled } from './inputs.ts';
import type { TypeOf } from './schema.ts';

/** Names with their formulas, by where they go. */
export interface Placed {
  readonly query: [string, string][];
  readonly header: [string, string][];
  readonly cookie: [string, string][];
}

/** Adds the parameters to `inputs` and `placed`, and gives the path with its fields. */
export function placeParameters(
  path: string,
  parameters: readonly JsonObject[],
  inputs: Inputs,
  placed: Placed,
  typeOf: TypeOf,
): Parts {
  const inPath = new Map<string, Parts>();
  for (const parameter of parameters) {
    const [name, place] = [textIn(parameter.name), textIn(parameter.in)];
    if (place === 'header' && (OWN_HEADER.test(name) || /^(accept|content-type)$/i.test(name))) continue;
    if (place !== 'path' && place !== 'query' && place !== 'header' && place !== 'cookie') {
      throw new Unconverted(`Its parameter ${name} goes into "${place}", which is not imported.`);
    }
    const isSingle = place === 'header' || place === 'cookie';
    if (isSingle && placed[place].some(([each]) => each.toLowerCase() === name.toLowerCase())) continue;

    const [media] = Object.values(objectIn(parameter.content)).map(objectIn);
    const type = typeOf([(media ?? parameter).schema], 'request');
    const description = descriptionOf(parameter.description) ?? type.description;
    const field = {
      ...type,
      ...((place === 'path' || parameter.required === true) && { required: true }),
      ...(description && { description }),
    };
    const code = inputs.add(
      name,
      field,
      parameter.example ?? objectIn(parameter.schema).example ?? parameter['x-example'],
    );
    const value = media && /object|list/.test(field.type) ? `${code}[1] ! util:toJSON(${code})` : undefined;
    if (place === 'path') inPath.set(name, value ? [{ code: value }] : pathParts(name, code, field, parameter));
    else if (place === 'query' && !value) placed.query.push(...queryPairs(name, code, field, parameter));
    else placed[place].push([name, value ?? styled(code, field, { explode: false })]);
  }
  return path.split(/\{\+?([^{}]+)\}/).flatMap((piece, index): Parts => {
    if (index % 2 === 0) return piece ? [piece] : [];
    if (!inPath.has(piece)) inPath.set(piece, [{ code: inputs.add(piece, { type: 'text', required: true }) }]);
    return inPath.get(piece) ?? [];
  });
}

function pathParts(name: string, code: string, { type }: Field, { style, explode }: JsonObject): Parts {
  const prefix = style === 'label' ? '.' : style === 'matrix' ? `;${name}=` : '';
  if (type === 'object' || (type === 'list' && prefix && explode)) {
    throw new Unconverted(`Its path takes ${name} as a whole ${type}, in a style that is not imported.`);
  }
  return prefix ? [prefix, { code }] : [{ code }];
}

/** By default, an object's members are parameters of their own. A formula for the whole query has the name ''. */
function queryPairs(name: string, code: string, field: Field, parameter: JsonObject): [string, string][] {
  if (field.type !== 'object' || parameter.style === 'deepObject') return [[name, styled(code, field, parameter)]];
  if (!field.fields) {
    if (parameter.explode === false)
      throw new Unconverted(`It joins the members of ${name}, and does not say which there are.`);
    return [['', code]];
  }
  const pairs = Object.keys(field.fields).map((key): [string, string] => [key, member(code, key)]);
  if (parameter.explode !== false) return pairs;
  return [
    [name, `string-join((${pairs.map(([key, value]) => `${value} ! (${quoted(key)}, .)`).join(', ')}), ',')[. != '']`],
  ];
}
