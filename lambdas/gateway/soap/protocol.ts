import type { Element } from 'slimdom';
import { childNamed, parseXml } from '#formats/xml/parse.ts';
import { elementsToJson } from '#formats/xml/to-json.ts';
import { escapeXml, jsonToXml } from '#formats/xml/write.ts';
import { FaultError } from '#model/fault.ts';
import type { Manifest } from '#model/manifest.ts';
import { matchName } from '#model/names.ts';
import { decodeText, requestBodyOf } from '../body.ts';
import type { Protocol } from '../call.ts';
import { acceptInput } from '../input.ts';
import { answerFields, ERROR_FIELDS } from '../reply-fields.ts';
import type { Request } from '../request.ts';
import { type Headers, HttpError, type Response, refusal, respond } from '../response.ts';
import { COMMON_NAMESPACE, soapNames } from './wsdl.ts';

const SOAP_11 = {
  namespace: 'http://schemas.xmlsoap.org/soap/envelope/',
  type: 'text/xml',
  sender: { code: 'Client', status: 500 },
  receiver: { code: 'Server', status: 500 },
  fault: (code: string, reason: string, detail: string): string =>
    `<faultcode>soap:${code}</faultcode><faultstring>${reason}</faultstring><detail>${detail}</detail>`,
};

const SOAP_12: typeof SOAP_11 = {
  namespace: 'http://www.w3.org/2003/05/soap-envelope',
  type: 'application/soap+xml',
  sender: { code: 'Sender', status: 400 },
  receiver: { code: 'Receiver', status: 500 },
  fault: (code, reason, detail) =>
    `<soap:Code><soap:Value>soap:${code}</soap:Value></soap:Code>` +
    `<soap:Reason><soap:Text xml:lang="en">${reason}</soap:Text></soap:Reason><soap:Detail>${detail}</soap:Detail>`,
};

/** Transport-level errors keep their HTTP status: a client knows to wait on a 429. */
const TRANSPORT_STATUSES = [413, 415, 429, 503];
const SOAP_CODES = ['VersionMismatch', 'MustUnderstand'];

/** Answers in the version of the request's envelope or, until that is read, of its Content-Type. */
export function soapProtocol(request: Request, manifest: Pick<Manifest, 'org'>): Protocol {
  let version = request.header('content-type')?.toLowerCase().startsWith(SOAP_12.type) ? SOAP_12 : SOAP_11;

  function envelope(status: number, content: string, headers: Headers): Response {
    const xml = `<soap:Envelope xmlns:soap="${version.namespace}"><soap:Body>${content}</soap:Body></soap:Envelope>`;
    return respond(status, version.type, `<?xml version="1.0" encoding="UTF-8"?>\n${xml}`, headers);
  }

  function error({ status, told, headers }: HttpError): Response {
    const side = status < 500 ? version.sender : version.receiver;
    const isTransport = told.runId === undefined && TRANSPORT_STATUSES.includes(status);
    const safe = JSON.parse(JSON.stringify(told, (_key, value) => (typeof value === 'string' ? forXml(value) : value)));
    const detail = `<Error xmlns="${COMMON_NAMESPACE}">${jsonToXml(safe, ERROR_FIELDS)}</Error>`;
    const code = told.runId === undefined && SOAP_CODES.includes(told.code) ? told.code : side.code;
    const fault = version.fault(code, escapeXml(forXml(told.message)), detail);
    return envelope(isTransport ? status : side.status, `<soap:Fault>${fault}</soap:Fault>`, headers);
  }

  return {
    async input(process) {
      const root = readXml(request);
      const found = [SOAP_11, SOAP_12].find(({ namespace }) => namespace === root.namespaceURI);
      if (root.localName !== 'Envelope' || !found) {
        throw new HttpError(500, { code: 'VersionMismatch', message: 'The body is not a SOAP 1.1 or 1.2 Envelope.' });
      }
      version = found;
      refuseBindingHeaders(root);
      const { operation } = soapNames(manifest, process);
      const call = childNamed(root, 'Body')?.firstElementChild;
      if (!call || !matchName(call.localName, [`${operation}Request`, operation])) {
        throw refusal(400, `The Body should hold the element ${operation}Request.`);
      }
      return acceptInput(process.input, elementsToJson(call.children, process.input));
    },
    output(process, _status, output, headers) {
      const { operation, namespace } = soapNames(manifest, process);
      try {
        const members = jsonToXml(output, answerFields(process));
        return envelope(200, `<${operation}Response xmlns="${namespace}">${members}</${operation}Response>`, headers);
      } catch (cause) {
        if (!(cause instanceof FaultError)) throw cause;
        const message = `The run answered, but not with what XML can say. ${cause.message}`;
        return error(new HttpError(500, { code: cause.fault.code, message, runId: headers['X-Run-Id'] }, headers));
      }
    },
    stillRunning: (runId, headers) =>
      envelope(202, `<Accepted xmlns="${COMMON_NAMESPACE}">${jsonToXml({ RunId: runId })}</Accepted>`, headers),
    error,
  };
}

function readXml(request: Request): Element {
  const { bytes, type, charset } = requestBodyOf(request);
  if (type.endsWith('json') || type.startsWith('multipart/')) {
    throw refusal(415, `Send a SOAP envelope as ${SOAP_11.type} or ${SOAP_12.type}, not ${type}.`);
  }
  const declared = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(bytes.toString('latin1', 0, 100))?.[1];
  try {
    return parseXml(decodeText(bytes, charset ?? declared));
  } catch (error) {
    throw error instanceof FaultError ? refusal(400, error.message) : error;
  }
}

/** SOAP forbids ignoring such a header, and a caller that sends WS-Security believes itself protected by it. */
function refuseBindingHeaders(root: Element): void {
  const header = childNamed(root, 'Header')?.children.find((each) =>
    ['1', 'true'].includes(each.getAttributeNS(root.namespaceURI, 'mustUnderstand') ?? ''),
  );
  if (!header) return;
  const message = `The header ${header.localName} is marked mustUnderstand, but no SOAP header is read here.`;
  throw new HttpError(500, { code: 'MustUnderstand', message });
}

/** A fault must get through even where its message quotes what XML cannot hold. */
function forXml(text: string): string {
  return text.replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');
}
