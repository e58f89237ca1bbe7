import type { Element } from 'slimdom';
import { actionOrTodo, actionRepairer, serverKeys } from '../api/service.ts';
import { expand, membersEach } from '../api/shape.ts';
import { type Converted, type ExportFormat, type ImportContext, Skip } from '../asset.ts';
import { withoutCredentials } from '../credentials.ts';
import { all, attribute, first, textAt } from '../elements.ts';
import { fieldName, Names } from '../names.ts';
import { descriptionOf } from '../written.ts';
import { actionOf, type SoapService } from './action.ts';
import { Declarations, WSDL } from './documents.ts';
import { Shapes } from './shapes.ts';

const VERSIONS = new Map<string | null | undefined, '1.1' | '1.2'>([
  [`${WSDL}soap/`, '1.1'],
  [`${WSDL}soap12/`, '1.2'],
]);

/** A recursive type is expanded this many times, since an open object cannot keep its elements in order. */
const REPEATS = 3;

const SECURITY = /^(UsernameToken|X509Token|IssuedToken|SamlToken|A?[sS]ymmetricBinding|UsingAddressing|Addressing)$/;

interface Port {
  readonly binding: Element;
  readonly version: '1.1' | '1.2';
  readonly address: string;
  readonly service: Element | undefined;
}

/** WSDL 1.1: for each port type that is bound to SOAP, a connector and a connection. */
export const wsdl: ExportFormat = {
  read(source) {
    const root = source.xml();
    if (root?.namespaceURI === 'http://www.w3.org/ns/wsdl')
      throw new Skip('unsupported-asset', 'It is WSDL 2.0, and only 1.1 is imported.');
    if (root?.namespaceURI !== WSDL || (!first(root, 'binding') && !first(root, 'service'))) return undefined;
    const declarations = new Declarations(source);
    const ports = portsOf(declarations);
    if (ports.length === 0) {
      throw declarations.missing.size > 0
        ? new Skip('missing-dependency', missingIn(declarations))
        : new Skip('unsupported-asset', 'It has no SOAP binding.');
    }
    return ports.map((port) => {
      const named =
        (ports.length === 1 && attribute(port.service, 'name')) || attribute(port.binding, 'type')?.replace(/.*:/, '');
      return {
        kind: 'connector',
        name: named ?? source.fileName,
        convert: (context) => convert(port, declarations, context),
      };
    });
  },
};

/** One for each port type: with an address rather than without, over https rather than http, and SOAP 1.1 before 1.2. */
function portsOf(declarations: Declarations): Port[] {
  const offered = declarations.every('service').flatMap((service) => all(service, 'port'));
  const ports = declarations.every('binding').flatMap((binding): Port[] => {
    const version = VERSIONS.get(first(binding, 'binding')?.namespaceURI);
    const own = offered.filter((port) => declarations.find('binding', port, 'binding') === binding);
    return (own.length > 0 ? own : [undefined]).flatMap((port) => {
      const address = attribute(first(port, 'address'), 'location') ?? '';
      return version ? { binding, version, address, service: port?.parentElement ?? undefined } : [];
    });
  });
  const merit = ({ address, version }: Port): number =>
    4 * Number(/^http/i.test(address)) + 2 * Number(/^https/i.test(address)) + Number(version === '1.1');
  const typeOf = ({ binding }: Port): string => JSON.stringify(declarations.nameIn(binding, 'type'));
  const best = ports.toSorted((a, b) => merit(b) - merit(a));
  return best.filter((port) => best.find((each) => typeOf(each) === typeOf(port)) === port);
}

function missingIn({ missing }: Declarations): string {
  return withoutCredentials(
    `It imports ${[...missing].join(', ')}. Nothing is fetched: save that beside it, under that name.`,
  );
}

function convert(
  { binding, version, address, service: offered }: Port,
  declarations: Declarations,
  context: ImportContext,
): Converted {
  const portType = declarations.find('portType', binding, 'type');
  const operations = all(binding, 'operation');
  const bounds = { members: membersEach(operations.length), repeats: REPEATS };
  const service: SoapService = {
    declarations,
    requests: new Shapes(declarations, true, context),
    replies: new Shapes(declarations, false, context),
    fieldOf(shape) {
      const { field, isCut } = expand(shape, bounds);
      if (isCut)
        context.remark(
          'service-type',
          "Deep inside a large or recursive type, objects are open: give their members in the schema's order.",
        );
      return field;
    },
  };
  const names = new Names();
  const actions = operations.map((bound) => {
    const name = names.take(fieldName(attribute(bound, 'name') ?? 'operation'));
    const namesakes = all(portType, 'operation').filter((each) => attribute(each, 'name') === attribute(bound, 'name'));
    const inputName = (operation: Element): string | undefined => attribute(first(operation, 'input'), 'name');
    const declared = namesakes.find((each) => inputName(each) === inputName(bound)) ?? namesakes[0];
    const style =
      attribute(first(bound, 'operation'), 'style') ?? attribute(first(binding, 'binding'), 'style') ?? 'document';
    const head = { description: descriptionOf(textAt(declared, 'documentation')), todo: undefined };
    return [
      name,
      actionOrTodo(name, head, context, () => actionOf({ bound, declared, version, style }, service)),
    ] as const;
  });
  if (declarations.missing.size > 0) context.remark('missing-dependency', missingIn(declarations));
  for (const need of policiesOf(binding, declarations))
    context.gap('service-login', `Its policy asks for ${need}. Write what it needs under "soap.header".`);

  const description = descriptionOf(
    [offered, portType, ...declarations.definitions].map((each) => textAt(each, 'documentation')).find(Boolean),
  );
  const connector = { kind: 'connector', name: context.name, description, actions: Object.fromEntries(actions) };
  const name = context.reserve('connection', context.name);
  return {
    definitions: [
      connector,
      { kind: 'connection', name, type: 'service', connector: context.name, ...serverKeys(address, [], name, context) },
    ],
    repair: actionRepairer(connector.actions, context),
  };
}

/** What the binding's WS-Policy demands of a message. */
function policiesOf(binding: Element, { definitions }: Declarations): Set<string> {
  const within = (element: Element): Element[] => element.children.flatMap((child) => [child, ...within(child)]);
  const own = within(binding);
  const references = own.map((each) => attribute(each, 'URI'));
  const isReferred = (policy: Element): boolean =>
    policy.attributes.some(({ value }) => references.includes(`#${value}`));
  const referred = definitions.flatMap((root) => all(root, 'Policy')).filter(isReferred);
  return new Set(
    [...own, ...referred.flatMap(within)].map(({ localName }) => localName).filter((name) => SECURITY.test(name)),
  );
}
