import type { Element } from 'slimdom';
import { mapValues } from '#model/collections.ts';
import type { Field, Fields } from '#model/fields.ts';
import { Unconverted } from '../api/service.ts';
import type { TypeShape } from '../api/shape.ts';
import type { Written } from '../asset.ts';
import { all, attribute, first } from '../elements.ts';
import { member } from '../formulas.ts';
import { fieldName, Names } from '../names.ts';
import { mapOf, writtenField } from '../written.ts';
import type { Declarations } from './documents.ts';
import type { Shapes } from './shapes.ts';

/** What all of a WSDL's actions are made with. */
export interface SoapService {
  readonly declarations: Declarations;
  readonly requests: Shapes;
  readonly replies: Shapes;
  fieldOf(shape: TypeShape): Field;
}

export interface SoapOperation {
  /** In the binding, and in the port type. */
  readonly bound: Element;
  readonly declared: Element | undefined;
  readonly version: '1.1' | '1.2';
  readonly style: string;
}

/** An element of a Body or a Header. */
interface Root {
  readonly name: string;
  readonly namespace: string;
  readonly field: Field;
}

export function actionOf(operation: SoapOperation, service: SoapService): Written {
  const { bound, version } = operation;
  if (all(bound, 'input/multipartRelated').length > 0) throw new Unconverted('It sends MIME attachments.');
  if (!first(operation.declared, 'input'))
    throw new Unconverted('Its port type is not in the import, or it takes no request.');
  const names = new Names();
  const input: [string, unknown][] = [];
  const take = (preferred: string, field: Field): string => {
    const name = names.take(fieldName(preferred.replace('@', '')));
    input.push([name, writtenField(field)]);
    return `= $input.${name}`;
  };
  const whole = ({ name, namespace, field }: Root, isRequired: boolean): [string, unknown] => [
    name,
    take(name, { ...field, ...(isRequired && { required: true }), xml: { ...field.xml, namespace } }),
  ];
  // The members of a lone element are the inputs themselves.
  const unwrapped = ({ name, namespace }: Root, fields: Fields): [string, unknown] => [
    name,
    {
      '@xmlns': namespace,
      ...mapValues(fields, (field, key) => take(key, field)),
    },
  ];

  const roots = bodyOf('input', operation, service);
  const isWrapper = ({ field }: Root): boolean => roots.length === 1 && !field.xml?.types;
  const xml = mapOf(
    roots.map((root) =>
      root.field.fields && isWrapper(root) ? unwrapped(root, root.field.fields) : whole(root, true),
    ),
  );
  const header = mapOf(headersOf('input', bound, service).map((root) => whole(root, false)));
  const action = attribute(first(bound, 'operation'), 'soapAction');
  return {
    input: mapOf(input),
    soap: { action, version: version === '1.2' ? version : undefined, header },
    request: { xml },
    ...replyOf(operation, service),
  };
}

function replyOf(operation: SoapOperation, service: SoapService): Written {
  const roots = first(operation.declared, 'output') ? bodyOf('output', operation, service) : [];
  const [only] = roots;
  const inside = roots.length === 1 && only?.field.fields ? only : undefined;
  const owner = inside ? member('$response.body', inside.name) : '$response.body';
  const names = new Names();
  const output = (from: string) => (name: string) =>
    [names.take(fieldName(name.replace('@', ''))), `= ${member(from, name)}`] as const;
  const outputs = [
    ...(inside ? Object.keys(inside.field.fields ?? {}) : roots.map(({ name }) => name)).map(output(owner)),
    ...headersOf('output', operation.bound, service).map(({ name }) => output('$response.soapHeader')(name)),
  ];
  const body = writtenField({
    type: 'object',
    fields: Object.fromEntries(roots.map(({ name, field }) => [name, field])),
  });
  return { response: only && { body }, output: mapOf(outputs) ?? { status: '= $response.status' } };
}

function bodyOf(way: 'input' | 'output', { bound, declared, style }: SoapOperation, service: SoapService): Root[] {
  const body = first(bound, `${way}/body`);
  if (attribute(body, 'use') === 'encoded')
    throw new Unconverted('It uses SOAP encoding, and only literal messages are imported.');
  const message = service.declarations.find('message', first(declared, way), 'message');
  if (!message) throw new Unconverted(`The message of its ${way} is not in the import.`);
  const inHeader = all(bound, `${way}/header`).map((header) => partOf(header, service));
  const chosen = body?.getAttribute('parts')?.split(/\s+/);
  const parts = all(message, 'part').filter((part) =>
    chosen ? chosen.includes(attribute(part, 'name') ?? '') : !inHeader.includes(part),
  );
  if (style !== 'rpc') return parts.map((part) => rootOf(part, way, service));

  // In the rpc style, the parts are wrapped in an element that is named after the operation.
  const shapes = way === 'input' ? service.requests : service.replies;
  const namespace = attribute(body, 'namespace') ?? '';
  const members = parts.map((part) =>
    shapes.member(elementOf(part, service), { isOptional: false, repeats: false }, namespace),
  );
  const name = `${attribute(bound, 'name')}${way === 'output' ? 'Response' : ''}`;
  return [{ name, namespace, field: service.fieldOf({ field: { type: 'object' }, members: () => members }) }];
}

function headersOf(way: 'input' | 'output', bound: Element, service: SoapService): Root[] {
  return all(bound, `${way}/header`).map((header) => {
    const part = partOf(header, service);
    if (!part) throw new Unconverted(`The header ${attribute(header, 'part')} is not in the import.`);
    return rootOf(part, way, service);
  });
}

function partOf(header: Element, { declarations }: SoapService): Element | undefined {
  return all(declarations.find('message', header, 'message'), 'part').find(
    (part) => attribute(part, 'name') === attribute(header, 'part'),
  );
}

/** A part that names a type stands for an element itself. */
function elementOf(part: Element, { declarations }: SoapService): Element {
  const element = attribute(part, 'element') ? declarations.find('element', part, 'element') : part;
  if (element) return element;
  throw new Unconverted(`No schema in the import declares the element ${attribute(part, 'element')}.`);
}

function rootOf(part: Element, way: 'input' | 'output', service: SoapService): Root {
  const shapes = way === 'input' ? service.requests : service.replies;
  const element = elementOf(part, service);
  const named = shapes.nameOf(element);
  return { ...named, field: service.fieldOf(shapes.shapeOf(element, named.namespace)) };
}
