import { escapeXml } from '#formats/xml/write.ts';
import { ANY, type Field, type Fields } from '#model/fields.ts';
import type { Manifest, Process } from '#model/manifest.ts';
import { answerFields, ERROR_FIELDS, RUN_ID_FIELDS } from '../reply-fields.ts';

export interface SoapNames {
  /** The process's name as XML allows it. Its elements are this with `Request` and `Response`. */
  readonly operation: string;
  readonly namespace: string;
}

/** The same in every environment, so that one generated client serves them all. */
export function soapNames({ org }: Pick<Manifest, 'org'>, { name }: Process): SoapNames {
  const operation = name.replace(/[^\p{L}\d_.-]/gu, '_').replace(/^\d/, '_$&');
  return { operation, namespace: encodeURI(`urn:stepgate:${org}:${operation}`) };
}

/** Of the detail of a fault, and of the answer that a run is still running. */
export const COMMON_NAMESPACE = 'urn:stepgate';

const XSD_TYPES = {
  text: 'string',
  integer: 'integer',
  number: 'decimal',
  boolean: 'boolean',
  date: 'date',
  datetime: 'dateTime',
  any: 'anyType',
};

/** WSDL 1.1, document/literal, with a port for each version of SOAP. */
export function wsdl(manifest: Pick<Manifest, 'org'>, process: Process, url: string): string {
  const { operation, namespace } = soapNames(manifest, process);
  const versions = ['soap', 'soap12'].map((prefix) => ({ prefix, name: `${operation}S${prefix.slice(1)}` }));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<wsdl:definitions name="${operation}" targetNamespace="${namespace}" xmlns:tns="${namespace}"`,
    `    xmlns:common="${COMMON_NAMESPACE}" xmlns:xs="http://www.w3.org/2001/XMLSchema"`,
    '    xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"',
    '    xmlns:soap12="http://schemas.xmlsoap.org/wsdl/soap12/">',
    ...indent([
      ...(process.description ? [`<wsdl:documentation>${escapeXml(process.description)}</wsdl:documentation>`] : []),
      ...tag('wsdl:types', '', [
        ...schema(namespace, {
          [`${operation}Request`]: process.input,
          [`${operation}Response`]: answerFields(process),
        }),
        ...schema(COMMON_NAMESPACE, { Error: ERROR_FIELDS, Accepted: RUN_ID_FIELDS }),
      ]),
      ...message(`${operation}Request`, `tns:${operation}Request`),
      ...message(`${operation}Response`, `tns:${operation}Response`),
      ...message('Error', 'common:Error'),
      ...tag('wsdl:portType', ` name="${operation}"`, [
        ...tag('wsdl:operation', ` name="${operation}"`, [
          `<wsdl:input message="tns:${operation}Request"/>`,
          `<wsdl:output message="tns:${operation}Response"/>`,
          '<wsdl:fault name="Error" message="tns:Error"/>',
        ]),
      ]),
      ...versions.flatMap(({ prefix, name }) => binding(prefix, name, operation, namespace)),
      ...tag(
        'wsdl:service',
        ` name="${operation}Service"`,
        versions.flatMap(({ prefix, name }) =>
          tag('wsdl:port', ` name="${name}" binding="tns:${name}"`, [
            `<${prefix}:address location="${escapeXml(url)}"/>`,
          ]),
        ),
      ),
    ]),
    '</wsdl:definitions>\n',
  ].join('\n');
}

function message(name: string, element: string): string[] {
  return tag('wsdl:message', ` name="${name}"`, [`<wsdl:part name="parameters" element="${element}"/>`]);
}

function binding(soap: string, name: string, operation: string, action: string): string[] {
  return tag('wsdl:binding', ` name="${name}" type="tns:${operation}"`, [
    `<${soap}:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>`,
    ...tag('wsdl:operation', ` name="${operation}"`, [
      `<${soap}:operation soapAction="${action}"/>`,
      `<wsdl:input><${soap}:body use="literal"/></wsdl:input>`,
      `<wsdl:output><${soap}:body use="literal"/></wsdl:output>`,
      `<wsdl:fault name="Error"><${soap}:fault name="Error" use="literal"/></wsdl:fault>`,
    ]),
  ]);
}

function schema(namespace: string, elements: Readonly<Record<string, Fields>>): string[] {
  return tag(
    'xs:schema',
    ` targetNamespace="${namespace}" elementFormDefault="qualified"`,
    Object.entries(elements).flatMap(([name, fields]) => tag('xs:element', ` name="${name}"`, complexType(fields))),
  );
}

function complexType(fields: Fields | undefined): string[] {
  const members = fields
    ? Object.entries(fields).flatMap(([name, field]) => element(name, field))
    : ['<xs:any processContents="lax" minOccurs="0" maxOccurs="unbounded"/>'];
  return tag('xs:complexType', '', tag('xs:sequence', '', members));
}

/** A list is its element, repeated. A field of any type may hold a list. */
function element(name: string, field: Field): string[] {
  const repeats = field.type === 'list' || field.type === 'any';
  const { type, fields, enum: choices, ...rest } = field.type === 'list' ? (field.of ?? ANY) : field;
  const isOptional = field.type === 'list' || !field.required || field.default !== undefined;
  const occurs = `${isOptional ? ' minOccurs="0" nillable="true"' : ''}${repeats ? ' maxOccurs="unbounded"' : ''}`;
  const attributes = ` name="${escapeXml(name)}"${occurs}`;
  const about = field.description
    ? tag('xs:annotation', '', [`<xs:documentation>${escapeXml(field.description)}</xs:documentation>`])
    : [];
  if (type === 'object') return tag('xs:element', attributes, [...about, ...complexType(fields)]);
  if (type === 'list') return tag('xs:element', attributes, [...about, ...complexType({ item: { type, ...rest } })]);
  const base = `xs:${XSD_TYPES[type]}`;
  if (!choices || type === 'any' || type === 'boolean') return tag('xs:element', `${attributes} type="${base}"`, about);
  const values = choices.map((choice) => `<xs:enumeration value="${escapeXml(String(choice))}"/>`);
  const restriction = tag('xs:restriction', ` base="${base}"`, values);
  return tag('xs:element', attributes, [...about, ...tag('xs:simpleType', '', restriction)]);
}

function tag(name: string, attributes: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [`<${name}${attributes}/>`] : [`<${name}${attributes}>`, ...indent(lines), `</${name}>`];
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
