import { readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseXml } from '#formats/xml/parse.ts';
import { imported, served } from '../support/imported-api.ts';

const data = process.env.STEPGATE_TEST_DATA ?? '';

const filesIn = (folder, pattern) =>
  readdirSync(path.join(data, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .map((name) => path.join(data, folder, name));
const connector = (name) => filesIn('informatica', new RegExp(`${name}[^/]*AI_SERVICE_CONNECTOR.xml$`))[0];
const soap = (content) => () => ({
  headers: { 'content-type': 'text/xml' },
  body: `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>${content}</s:Body></s:Envelope>`,
});
const sentElement = ({ body }) => parseXml(body).lastElementChild.firstElementChild;
const names = ({ children }) => children.map(({ namespaceURI, localName }) => `${namespaceURI} ${localName}`);

describe.skipIf(!data)('real API descriptions (skipped without STEPGATE_TEST_DATA)', () => {
  test('each gives a project that builds, and nine in ten connectors are converted', () => {
    const all = [
      ...filesIn('informatica', /AI_SERVICE_CONNECTOR.xml$/),
      ...filesIn('openapi', /\.(json|yaml)$/),
      ...filesIn('wsdl', /\.wsdl$/),
    ];
    const projects = all.map(imported);
    expect(all.filter((_, index) => !projects[index].build || !projects[index].connection)).toEqual([]);
    expect(
      projects.filter(({ assets }) => assets[0].status === 'converted').length / all.length,
    ).toBeGreaterThanOrEqual(0.9);
  });

  test('a geocoder finds its properties deep in the reply', async () => {
    const json = {
      results: [
        { types: ['street'], geometry: { location: { lat: 1.5, lng: -2 }, viewport: { northeast: { lat: 9 } } } },
      ],
    };
    const api = await served(connector('GoogleGeocodeAPI'), () => ({ json }));
    expect(await api.call('geocodeAddress', { address: '1 A & B St' })).toEqual({
      lat: '1.5',
      lng: '-2',
      geocodeResponse: json,
    });
    expect(api.requests[0].url).toBe(
      '/maps/api/geocode/json?address=1%20A%20%26%20B%20St&key=s.googlegeocodeapi.api-key',
    );
  });

  test('snippets inherit their address and token', async () => {
    const api = await served(connector('gitlab-snippets'), () => ({ json: [{ id: 1, title: 'a' }] }));
    expect(await api.call('Get_Snippets')).toEqual({ out_snippets: [{ id: 1, title: 'a' }] });
    expect(await api.sent('Update_Snippet', { id: 7, title: 'b' })).toMatchObject({
      ...{ method: 'PUT', url: '/api/v4/snippets/7', body: '{"title":"b"}' },
      headers: { 'private-token': 's.gitlab-snippets.access-token' },
    });
  });

  test('an OData service gets its keys, options and login', async () => {
    const api = await served(connector('Read Ledger'));
    const { url, headers } = await api.sent('GET_A_Ledger_Ledger_', { LedgerPathParam: '0L', _expand: 'to_Text' });
    expect(url).toBe("/s4hanacloud/sap/opu/odata/sap/API_LEDGER_SRV/A_Ledger('0L')?$expand=to_Text");
    expect(atob(headers.authorization.slice(6))).toMatch(/username:.*password$/);
  });

  test('a SOAP connector fills its envelope and simplifies the reply', async () => {
    const api = await served(
      connector('Marketing Cloud SOAP'),
      soap('<VersionInfoResponseMsg xmlns="u"><RequestID>r</RequestID></VersionInfoResponseMsg>'),
    );
    expect(await api.call('VersionInfo', { VersionInfoRequestMsg: { IncludeVersionHistory: true } })).toEqual({
      VersionInfoResponseMsg: { RequestID: 'r' },
    });
    expect(api.requests[0].body).toContain('<ns:IncludeVersionHistory>true</ns:IncludeVersionHistory>');
  });

  test.each([
    ['petstore-expanded.oas3.yaml', 'tags=a&tags=b'],
    ['petstore-expanded.swagger2.yaml', 'tags=a%2Cb'],
  ])('%s finds and adds pets', async (file, query) => {
    const api = await served(path.join(data, 'openapi', file), ({ body }) => ({
      json: body ? { id: 2, name: 'Rex' } : [{ id: 1, name: 'Tom' }],
    }));
    expect((await api.call('findPets', { tags: ['a', 'b'] })).body).toEqual([{ id: 1, name: 'Tom', tag: null }]);
    expect((await api.call('addPet', { body: { name: 'Rex' } })).body.id).toBe(2);
    expect(api.requests.map(({ url, body }) => url.split('?')[1] ?? body)).toEqual([query, '{"name":"Rex"}']);
  });

  test('a JAX-WS service gets unqualified elements in order, and gives a list of one', async () => {
    const api = await served(
      path.join(data, 'wsdl/usda-awdb.wsdl'),
      soap('<getForecastsResponse><return><elementCd>E</elementCd></return></getForecastsResponse>'),
    );
    expect(await api.call('getForecasts', { forecastPeriod: 'P', elementCd: 'E', stationTriplet: 'S' })).toMatchObject({
      return: [{ elementCd: 'E' }],
    });
    expect(names(sentElement(api.requests[0]))).toEqual([
      'null stationTriplet',
      'null elementCd',
      'null forecastPeriod',
    ]);
  });

  test('a payment has its attributes, from a schema beside the WSDL', async () => {
    const api = await served(
      path.join(data, 'wsdl/cybersource-1.26.wsdl'),
      soap('<replyMessage><reasonCode>100</reasonCode></replyMessage>'),
    );
    const input = { ccAuthService: { run: 'true' }, item: [{ id: 0, unitPrice: '1.50' }], merchantID: 'm' };
    expect(await api.call('runTransaction', input)).toMatchObject({ reasonCode: 100 });
    expect(api.requests[0].body).toContain(
      '<merchantID>m</merchantID><item id="0"><unitPrice>1.50</unitPrice></item><ccAuthService run="true">',
    );
    expect(sentElement(api.requests[0]).namespaceURI).toBe('urn:schemas-cybersource-com:transaction-data-1.26');
  });
});
