import http from 'node:http';
import * as soap from 'soap';
import { describe, expect, test } from 'vitest';
import { api, listening } from '#test/support/service.ts';

const wsdl = (
  binding,
) => `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/${binding}/"
    xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:tns="urn:shop" targetNamespace="urn:shop">
  <types><xs:schema targetNamespace="urn:shop" elementFormDefault="qualified">
    <xs:element name="Quote"><xs:complexType><xs:sequence>
      <xs:element name="order"><xs:complexType><xs:sequence>
        <xs:element name="customer" type="xs:string"/>
        <xs:element name="sku" type="xs:string" minOccurs="0" maxOccurs="unbounded"/>
      </xs:sequence></xs:complexType></xs:element>
    </xs:sequence></xs:complexType></xs:element>
    <xs:element name="QuoteResponse"><xs:complexType><xs:sequence>
      <xs:element name="customer" type="xs:string"/>
      <xs:element name="price" type="xs:int" minOccurs="0" maxOccurs="unbounded"/>
      <xs:element name="note" type="xs:string" nillable="true"/>
      <xs:element name="memo" type="xs:string"/>
    </xs:sequence></xs:complexType></xs:element>
  </xs:schema></types>
  <message name="In"><part name="parameters" element="tns:Quote"/></message>
  <message name="Out"><part name="parameters" element="tns:QuoteResponse"/></message>
  <portType name="Shop"><operation name="Quote"><input message="tns:In"/><output message="tns:Out"/></operation></portType>
  <binding name="Shop" type="tns:Shop">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Quote"><soap:operation soapAction="urn:shop/Quote"/>
      <input><soap:body use="literal"/></input><output><soap:body use="literal"/></output></operation>
  </binding>
  <service name="Shop"><port name="Shop" binding="tns:Shop"><soap:address location="http://127.0.0.1/shop"/></port></service>
</definitions>`;

const FAULTS = {
  1.1: { faultcode: 'soap:Client', faultstring: 'No such customer', statusCode: 500 },
  1.2: { Code: { Value: 'soap:Sender' }, Reason: { Text: 'No such customer' } },
};

const action = (version) => `input:
  order: { type: object, fields: { customer: text, sku: { type: list, of: text } } }
soap: { action: "urn:shop/Quote", version: ${version}, header: "<Tenant>{$connection.tenant}</Tenant>" }
request:
  xml: { Quote: { "@xmlns": "urn:shop", order: = $input.order } }
output:
  quote:
    type: object
    fields: { customer: text, price: { type: list, of: integer }, note: text, memo: text }
    value: = $response.body.QuoteResponse`;

describe.each(['1.1', '1.2'])('SOAP %s, against the soap package', (version) => {
  async function shop() {
    const got = [];
    function Quote({ order }, _callback, header, request) {
      got.push({ order, header, http: request.headers });
      if (order.customer === 'nobody') throw { Fault: FAULTS[version] };
      return { customer: order.customer, price: (order.sku ?? []).map((sku) => sku.length), note: null, memo: '' };
    }
    const server = http.createServer();
    const url = await listening(server);
    await new Promise((callback) =>
      soap.listen(server, {
        ...{ path: '/shop', services: { Shop: { Shop: { Quote } } }, callback },
        xml: wsdl(version === '1.1' ? 'soap' : 'soap12'),
        forceSoap12Headers: version === '1.2',
      }),
    );
    const options = {
      parameters: { tenant: 'text' },
      connection: { baseUrl: `${url}/shop`, parameters: { tenant: 'A&B' } },
    };
    return { ...(await api(action(version), undefined, options)), got };
  }

  test('elements go in the declared order, with the action and the header', async () => {
    const { call, got } = await shop();
    await call({ order: { sku: ['a', 'b'], customer: 'Ré <&> Co' } });
    expect(Object.entries(got[0].order)).toEqual([
      ['customer', 'Ré <&> Co'],
      ['sku', ['a', 'b']],
    ]);
    expect(got[0].header).toEqual({ Tenant: 'A&B' });
    expect(got[0].http).toMatchObject(
      version === '1.1'
        ? { soapaction: '"urn:shop/Quote"', 'content-type': 'text/xml; charset=utf-8' }
        : { 'content-type': 'application/soap+xml; charset=utf-8; action="urn:shop/Quote"' },
    );
  });

  test.each([
    [
      ['a', 'bb'],
      [1, 2],
    ],
    [['a'], [1]],
    [[], []],
  ])('%j gives the list %j, a null and an empty text', async (sku, price) => {
    const { quote } = await (await shop()).call({ order: { customer: '007', sku } });
    expect(quote).toEqual({ customer: '007', price, note: null, memo: '' });
  });

  test('a SOAP fault is a fault', async () => {
    expect(await (await shop()).fault({ order: { customer: 'nobody' } })).toMatchObject({
      code: 'Soap.Fault',
      reason: expect.stringMatching(/^Api\.Act: .*soap:(Client|Sender): No such customer$/),
    });
  });
});

describe('what is not the answer of a SOAP service', () => {
  const PING = 'soap: {}\nrequest: { xml: <Ping/> }';

  test("a proxy's error keeps its status", async () => {
    expect((await (await api(PING, () => ({ status: 502, body: '<html><br></html>' }))).fault()).code).toBe('Http.502');
  });

  test('other XML is a fault', async () => {
    expect((await (await api(PING, () => ({ body: '<definitions/>' }))).fault()).reason).toMatch(/not a SOAP envelope/);
  });
});

test('XML that a formula gives cannot close the envelope', async () => {
  const { fault, requests } = await api('input: { doc: text }\nsoap: {}\nrequest: { xml: = $input.doc }');
  expect((await fault({ doc: '<a/></soap:Body><soap:Body><b/>' })).reason).toMatch(/not well-formed/);
  expect(requests).toEqual([]);
});

test('`soap` may stand inside the request', async () => {
  const { call, requests } = await api('request: { soap: { action: Ping }, xml: { Ping: "" } }', () => ({
    status: 202,
  }));
  await call();
  expect(requests[0].headers.soapaction).toBe('"Ping"');
});
