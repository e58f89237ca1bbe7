import { expect, test } from 'vitest';
import { parseXml } from '#formats/xml/parse.ts';
import { imported, served } from '#test/support/imported-api.ts';
import { upstream } from '#test/support/service.ts';

const schema = (namespace, content, form = 'qualified') =>
  `<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:a="a" xmlns:b="b" targetNamespace="${namespace}" elementFormDefault="${form}">${content}</schema>`;
const sequence = (content, more = '') => `<sequence>${content}</sequence>${more}`;
const root = (name, content, more?) =>
  `<element name="${name}"><complexType>${sequence(content, more)}</complexType></element>`;
const element = (name, type = 'string', more = 'minOccurs="0"') => `<element name="${name}" type="${type}" ${more}/>`;
const MANY = 'minOccurs="0" maxOccurs="unbounded"';
const OUT = root('Out', '');

const wsdl = (
  types,
  { soap = 'soap', style = 'document', body = 'use="literal"', part = 'element="a:In"', header = '', policy = '' } = {},
) => ({
  'shop.wsdl': `<w:definitions xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/${soap}/" xmlns:a="a" xmlns:x="http://www.w3.org/2001/XMLSchema" targetNamespace="a">
    <w:types>${types}</w:types>
    <w:message name="in"><w:part name="p" ${part}/>${header && '<w:part name="h" element="a:Head"/>'}</w:message>
    <w:message name="out"><w:part name="p" element="a:Out"/></w:message>
    <w:portType name="T"><w:operation name="Do"><w:input message="a:in"/><w:output message="a:out"/></w:operation></w:portType>
    <w:binding name="B" type="a:T">${policy}<s:binding style="${style}"/>
      <w:operation name="Do"><s:operation soapAction="urn:Do"/><w:input><s:body ${body}/>${header}</w:input><w:output><s:body use="literal"/></w:output></w:operation>
    </w:binding>
    <w:service name="Shop"><w:port name="P" binding="a:B"><s:address location="https://shop.test/soap"/></w:port></w:service>
  </w:definitions>`,
});

const reply =
  (content = '<Out/>') =>
  () => ({
    headers: { 'content-type': 'text/xml' },
    body: `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><e:Body>${content}</e:Body></e:Envelope>`,
  });

/** Each name after its namespace, whatever the prefixes. */
function outline(node) {
  const name = ({ namespaceURI, localName }) => `${namespaceURI?.replace(/^http.*/, 'x') ?? ''}|${localName}`;
  const attributes = node.attributes
    .filter((each) => !each.name.startsWith('xmlns'))
    .map((each) => ` @${name(each)}=${each.value}`);
  return `${name(node)}${attributes.join('')}(${node.children.map(outline).join(' ') || node.textContent})`;
}

async function onWire(files, input) {
  const api = await served(files, reply());
  expect(api.statuses).toEqual({ 'connector Shop': 'converted' });
  const { body } = await api.sent('Do', input);
  return parseXml(body)
    .children.flatMap(({ children }) => children.map(outline))
    .join(' ');
}

test('elements are in the order and the namespaces of their schemas, in files that import each other', async () => {
  const types = `<import namespace="a" schemaLocation="../shop.xsd"/>
    <complexType name="Base">${sequence(element('id', 'long'), '<attribute name="v" type="int"/>')}</complexType>
    <complexType name="Line"><complexContent><extension base="b:Base">
      ${sequence(`<group ref="b:G"/><element ref="b:note" minOccurs="0"/>`, '<attribute ref="b:unit"/>')}
    </extension></complexContent></complexType>
    <group name="G"><choice>${element('sku', 'string', '')}${element('ean', 'string', '')}</choice></group>
    <element name="note"><complexType><simpleContent><extension base="string"><attribute name="lang"/></extension></simpleContent></complexType></element>
    <attribute name="unit" type="string"/>`;
  const members = element('first') + element('line', 'b:Line', MANY) + element('last', 'date', 'nillable="true"');
  const files = {
    ...wsdl(schema('c', '<import namespace="a" schemaLocation="shop.xsd"/>')),
    'shop.xsd': schema(
      'a',
      `<import namespace="b" schemaLocation="parts/b.xsd"/>${root('In', members, '<attribute name="run" type="boolean"/>')}${OUT}`,
    ),
    'parts/b.xsd': schema('b', types, 'unqualified'),
  };
  const line = [{ note: { _text: '<', lang: 'en' }, sku: 'S', unit: 'kg', v: 2, id: '9007199254740993' }, { ean: 'E' }];
  expect(await onWire(files, { line, run: true, first: 'F' })).toBe(
    'a|In @|run=true(a|first(F) a|line @|v=2 @b|unit=kg(|id(9007199254740993) |sku(S) b|note @|lang=en(<)) a|line(|ean(E)) a|last @x|nil=true())',
  );
});

test('a type that holds itself keeps its namespace at any depth', async () => {
  const tree = schema('b', `<complexType name="N">${sequence(element('v') + element('n', 'b:N'))}</complexType>`);
  const n = { n: { n: { n: { n: { v: 5 } } }, v: 2 }, v: 1 };
  expect(await onWire(wsdl(tree + schema('a', root('In', element('n', 'b:N')) + OUT)), { n })).toBe(
    'a|In(a|n(b|v(1) b|n(b|v(2) b|n(b|n(b|n(b|v(5)))))))',
  );
});

test('a subtype is named by _type, and its members come back too', async () => {
  const types = `<complexType name="Pet" abstract="true">${sequence(element('name'))}</complexType>
    <complexType name="Cat"><complexContent><extension base="a:Pet">${sequence(element('lives', 'int'))}</extension></complexContent></complexType>`;
  const files = wsdl(schema('a', types + root('In', element('pet', 'a:Pet')) + root('Out', element('pet', 'a:Pet'))));
  const api = await served(files, reply('<Out><pet><name>Tom</name><lives>9</lives></pet></Out>'));
  expect(await api.call('Do', { pet: { lives: 9, name: 'Tom', _type: 'Cat' } })).toEqual({
    pet: { name: 'Tom', lives: 9 },
  });
  expect(api.requests[0].body).toMatch(
    /<pet [^>]*xmlns:t="a" xsi:type="t:Cat"><name>Tom<\/name><lives>9<\/lives><\/pet>/,
  );
  expect((await api.fault('Do', { pet: { name: 'Tom' } })).reason).toContain('_type is required');
});

test('a wildcard takes any elements, a header goes into the Header, and rpc parts into a wrapper', async () => {
  const open = schema('a', root('In', `${element('a')}<any/>${element('z')}`) + root('Head', element('tenant')) + OUT);
  const header = '<s:header message="a:in" part="h"/>';
  expect(await onWire(wsdl(open, { header }), { z: 'Z', _any: { m: 1 }, a: 'A', Head: { tenant: 'T' } })).toBe(
    'a|Head(a|tenant(T)) a|In(a|a(A) a|m(1) a|z(Z))',
  );
  expect(
    await onWire(wsdl(open, { style: 'rpc', body: 'use="literal" namespace="r"', part: 'type="x:int"' }), { p: 1 }),
  ).toBe('r|Do(|p(1))');
});

test('a reply is typed: lists of one and of none, numbers, nil and empty text', async () => {
  const members =
    element('one', 'int', MANY) +
    element('none', 'int', MANY) +
    element('nil') +
    element('a.b') +
    element('ok', 'boolean') +
    element('on', 'date');
  const api = await served(
    wsdl(schema('a', root('In', '') + root('Out', members))),
    reply('<Out><one>1</one><nil i:nil="true"/><a.b/><ok>1</ok><on>2027-01-31Z</on></Out>'),
  );
  expect(await api.call('Do')).toEqual({ one: [1], none: [], nil: null, a_b: '', ok: true, on: '2027-01-31Z' });
  expect(api.requests[0]).toMatchObject({ url: '/soap', headers: { soapaction: '"urn:Do"' } });
});

test('SOAP 1.2 has its own envelope and content type', async () => {
  const { headers, body } = await (
    await served(wsdl(schema('a', root('In', '') + OUT), { soap: 'soap12' }), reply())
  ).sent('Do');
  expect(headers['content-type']).toBe('application/soap+xml; charset=utf-8; action="urn:Do"');
  expect(parseXml(body).namespaceURI).toBe('http://www.w3.org/2003/05/soap-envelope');
});

test('a remote schema is never fetched: it is taken from beside the WSDL, or is a gap', async () => {
  const remote = await upstream();
  const files = wsdl(schema('c', `<import namespace="a" schemaLocation="${remote.url}/x/a.xsd"/>`));
  const api = await served(files);
  expect(api.statuses).toEqual({ 'connector Shop': 'partial' });
  expect((await api.fault('Do')).code).toBe('Todo');
  expect(await onWire({ ...files, 'a.xsd': schema('a', root('In', '') + OUT) }, {})).toBe('a|In()');
  expect(remote.requests).toEqual([]);
});

test.each([
  ['SOAP encoding', '', { body: 'use="encoded"' }],
  ['UsernameToken', '', { policy: '<Policy><UsernameToken/></Policy>' }],
  ['repeat as a group', `<sequence ${MANY}>${element('k')}${element('v')}</sequence>`, {}],
  ['a:Gone', element('x', 'a:Gone'), {}],
])('"%s" is a gap', (reason, members, options) => {
  const { statuses, notes } = imported(wsdl(schema('a', root('In', members) + OUT), options));
  expect(statuses).toEqual({ 'connector Shop': 'partial' });
  expect(notes).toContain(reason);
});

test('types and groups that double at each of 40 levels stay small', () => {
  const levels = Array.from({ length: 40 }, (_, at) => {
    const [type, group] = [`a:T${at + 1}`, `<group ref="a:G${at + 1}"/>`];
    return `<complexType name="T${at}">${sequence(element('l', type) + element('r', type))}</complexType><group name="G${at}">${sequence(group + group)}</group>`;
  });
  const { text, statuses } = imported(
    wsdl(schema('a', levels.join('') + root('In', element('t', 'a:T0')) + root('Out', '<group ref="a:G0"/>'))),
  );
  expect(statuses).toEqual({ 'connector Shop': 'partial' });
  expect(text.length).toBeLessThan(500_000);
});
