import type { Element } from 'slimdom';
import { mapValues } from '#model/collections.ts';
import { required, TEXT } from '#model/fields.ts';
import { LAMBDA_SECONDS } from '#model/limits.ts';
import { actionOrTodo, onlyReads, Unconverted, writtenInput } from '../../api/service.ts';
import type { ImportContext, Members, Signature, Written } from '../../asset.ts';
import { attribute, textAt } from '../../elements.ts';
import type { Parts } from '../../formulas.ts';
import { fieldName } from '../../names.ts';
import { descriptionOf, mapOf } from '../../written.ts';
import { readMembers } from '../fields.ts';
import { type Address, addressOf } from './address.ts';
import type { Attributes } from './attributes.ts';
import type { ActionBinding } from './inheritance.ts';
import { openOutputs, outputFormula, writtenOutput } from './outputs.ts';
import { type ConnectorRequest, requestKeys } from './request.ts';
import { Translator } from './translator.ts';

export interface ConnectorLogin {
  readonly user: Parts;
  readonly password: Parts;
}

/** An action but for its address and login, which depend on what the other actions have. */
export interface ActionDraft {
  readonly original: string;
  readonly signature: Signature;
  readonly written: Written;
  readonly request?: ConnectorRequest;
  readonly address?: Address;
  readonly login?: ConnectorLogin;
  /** The origins that its inputs were tested with. */
  readonly tried: readonly string[];
}

export interface ConnectorContext {
  readonly context: ImportContext;
  readonly attributes: Attributes;
  readonly objects: readonly Element[];
}

const LOGIN_IN_URL = /(?<=^https?:\/\/)([^/:@]+):([^/@]*)@/i;

export function draftOf(
  action: Element,
  name: string,
  binding: ActionBinding,
  connector: ConnectorContext,
): ActionDraft {
  const { context, attributes, objects } = connector;
  const remark = (text: string): void => context.remark('service-request', `${name}: ${text}`);
  const input = withPathParameters(described(readMembers(binding.parameters, context, objects)), binding.url, remark);
  const output = openOutputs(readMembers(binding.outputs, context, objects));
  const samples = new Map(
    binding.parameters.map((each) => [attribute(each, 'name') ?? '', attribute(each, 'testWith')]),
  );
  const isTried = onlyReads(binding.verb);
  if (!isTried && [...samples.values()].some(Boolean)) {
    context.remark('test-values', `${name}: It may change data, so its test values were left out.`);
  }
  const outputs = (valueFor: (element: Element, member: Members[string]) => string | null): Written | undefined =>
    mapOf(
      binding.outputs.flatMap((element) => {
        const member = output[attribute(element, 'name') ?? ''];
        return member ? [[member.name, writtenOutput(member.field, valueFor(element, member))] as const] : [];
      }),
    );
  let found: Pick<ActionDraft, 'request' | 'address' | 'login'> = {};

  const head = {
    description: descriptionOf(textAt(action, 'description')),
    todo: undefined,
    input: mapOf(
      Object.entries(input).map(([key, each]) => [
        each.name,
        writtenInput(key, each.field, isTried ? samples.get(key) : undefined),
      ]),
    ),
    auth: undefined,
    request: undefined,
    output: outputs(() => null),
  };
  const written = actionOrTodo(name, head, context, () => {
    if (binding.lack || !binding.url) throw new Unconverted(binding.lack ?? 'Its binding has no URL.');
    const translator = new Translator(attributes, input);
    const request = {
      method: binding.verb,
      path: undefined,
      url: undefined,
      ...requestKeys(binding, { input, translator, remark }),
    };
    const formulas = outputs((element, { field }) => `= ${outputFormula(element, field, translator)}`);
    const address = addressOf(translator.template(binding.url.replace(LOGIN_IN_URL, '')), attributes);
    found = { request, address, login: loginOf(binding, translator, attributes) };
    return { request, output: formulas ?? { status: '= $response.status' }, ...mannerOf(action, remark) };
  });
  const tried = [...samples.values()].flatMap(
    (sample = '') => /^https?:\/\/[^/?#@\s]+(?=[/?]|$)/i.exec(sample)?.[0] ?? [],
  );
  return { original: attribute(action, 'name') ?? '', signature: { name, input, output }, written, tried, ...found };
}

/** Informatica's Swagger import names path parameters this way, and sometimes does not declare them. */
function withPathParameters(input: Members, url: string, remark: (text: string) => void): Members {
  const forgotten = [...url.matchAll(/\{\$(\w+PathParam)\}/g)].flatMap(([, name = '']) => (name in input ? [] : name));
  for (const name of forgotten) remark(`Its URL reads ${name}, which was not among its inputs, and now is.`);
  const added = forgotten.map((name) => [name, { name: fieldName(name), field: required(TEXT) }]);
  return { ...Object.fromEntries(added), ...input };
}

function described(members: Members): Members {
  return mapValues(members, ({ name, field }) => ({
    name,
    field: field.description ? { ...field, description: descriptionOf(field.description) } : field,
  }));
}

function loginOf(
  { authentication, url }: ActionBinding,
  translator: Translator,
  attributes: Attributes,
): ConnectorLogin | undefined {
  const [, userInUrl, passwordInUrl] = LOGIN_IN_URL.exec(url) ?? [];
  if (!authentication && !userInUrl) return undefined;
  const other = authentication?.children.find(
    ({ localName }) => !/^(username|password|isExpressionInPassword)$/.test(localName),
  );
  if (other) throw new Unconverted(`It logs in with <${other.localName}>. Give the connection an "auth" in its place.`);
  const user = translator.template(textAt(authentication, 'username') ?? userInUrl ?? '');
  const text = textAt(authentication, 'password') ?? passwordInUrl ?? '';
  const isTemplate = textAt(authentication, 'isExpressionInPassword') !== 'false' && /\{.*\$.*\}/s.test(text);
  // An export may have blanked a password, so users with none are still told apart.
  const password = isTemplate
    ? translator.template(text, 'password')
    : [{ code: attributes.lift('password', text || JSON.stringify(user)) }];
  for (const part of password) {
    const held = typeof part === 'string' ? undefined : attributes.of(part.code);
    if (held) held.isSecret = true;
  }
  return { user, password };
}

function mannerOf(action: Element, remark: (text: string) => void): Written {
  const accept = [
    ...(attribute(action, 'maxRedirects') === '0' ? ['3xx'] : []),
    ...(attribute(action, 'failOnError') === 'false' ? ['4xx', '5xx'] : []),
  ];
  const seconds = Math.ceil(Number(attribute(action, 'requestTimeout')));
  const encoding = attribute(action, 'responseEncoding');
  if (encoding && !/^utf-?8$/i.test(encoding))
    remark(`Its reply is read in the charset that it declares, not as ${encoding}.`);
  return {
    accept: accept.length > 0 ? accept : undefined,
    timeout: seconds > 0 ? `${Math.min(seconds, LAMBDA_SECONDS)}s` : undefined,
  };
}
