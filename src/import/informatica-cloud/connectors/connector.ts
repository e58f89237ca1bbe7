import type { Element } from 'slimdom';
import { actionRepairer, mostFrequent } from '../../api/service.ts';
import type { Asset, Converted, ImportContext, Offers, Written } from '../../asset.ts';
import { all, attribute } from '../../elements.ts';
import { asFormula, asValue, isField, joined, type Parts } from '../../formulas.ts';
import { fieldName, Names } from '../../names.ts';
import { descriptionOf, mapOf } from '../../written.ts';
import type { ExportItem } from '../envelope.ts';
import { readObject } from '../fields.ts';
import { type ActionDraft, type ConnectorLogin, draftOf } from './action.ts';
import { Attributes, codeOf } from './attributes.ts';
import { bindingOf } from './inheritance.ts';
import { typeOf } from './request.ts';
import { type Blueprint, serviceConnection } from './service-connection.ts';
import { hasConnection } from './settings.ts';
import { convertSqlConnector, isSqlConnector } from './sql-connector.ts';

export function connectorAsset(item: ExportItem): Asset {
  return {
    kind: 'connector',
    ...item.identity,
    convert: (context) => (isSqlConnector(item.element) ? convertSqlConnector : convertConnector)(item, context),
  };
}

function convertConnector({ element, description, identity }: ExportItem, context: ImportContext): Converted {
  const attributes = new Attributes(element);
  const objects = all(element, 'objects/processObject');
  const elements = all(element, 'actions/action');
  const names = new Names();
  const drafts = elements
    .filter((action) => attribute(action, 'isAbstract') !== 'true')
    .map((action) => {
      const name = names.take(fieldName(attribute(action, 'name') ?? 'action'));
      return draftOf(action, name, bindingOf(action, elements), { context, attributes, objects });
    });

  const bases = drafts.flatMap(({ address }) => (address?.base ? [address.base] : []));
  const isSetting = (parts: Parts): boolean =>
    parts.length === 1 && parts.every((part) => typeof part === 'string' || attributes.of(part.code));
  const logins = drafts.flatMap(({ login }) =>
    login && isSetting(login.user) && isSetting(login.password) ? login : [],
  );
  const [base, login] = [mostFrequent(bases), mostFrequent(logins)];
  const actions = Object.fromEntries(drafts.map((draft) => [draft.signature.name, finished(draft, base, login)]));
  const read = new Set(JSON.stringify(actions).match(/\$connection\.[\p{L}\p{N}_-]+/gu));
  const parameters = attributes.list.filter((each) => read.has(codeOf(each)));
  const computed = drafts.filter(({ address }) => address && !address.base);
  const blueprint: Blueprint = { connector: context.name, attributes, parameters, base, bases, login, computed };

  const declared = parameters.map(({ name, description: says, isSecret }) => {
    const long = { type: 'text', secret: isSecret || undefined, description: says };
    return [name, isSecret || says ? long : 'text'] as const;
  });
  const definitions: Written[] = [
    {
      kind: 'connector',
      name: context.name,
      description: descriptionOf(description),
      parameters: mapOf(declared),
      actions,
    },
  ];
  if (!hasConnection(identity, context)) {
    const name = context.reserve('connection', context.name);
    const samples = new Map(
      attributes.list.map(({ original = '', sample = '' }) => [original, { value: sample, isSecret: false }]),
    );
    // The connector itself has lost nothing where its test values are blank.
    const gap: ImportContext['gap'] = (cause, text) => {
      context.remark(cause, text);
      return text;
    };
    const keys = serviceConnection(blueprint, samples, { ...context, name, gap });
    context.remark('connection-setting', `The export has no connection to it, so ${name} is made of its test values.`);
    definitions.push({ kind: 'connection', name, description: "It has the connector's test values.", ...keys });
  }
  const offers: Offers = {
    actions: Object.fromEntries(drafts.map(({ original, signature }) => [original, signature])),
    objects: objectsOf(objects, context),
  };
  const connect: Offers['connect'] = (settings, own) => ({
    keys: serviceConnection(blueprint, settings, own),
    offers,
  });
  return { definitions, offers: { ...offers, connect }, repair: actionRepairer(actions, context) };
}

function objectsOf(objects: readonly Element[], context: ImportContext): Offers['objects'] {
  return Object.fromEntries(objects.map((object) => [attribute(object, 'name'), readObject(object, context, objects)]));
}

/** The action, with as much of its address and login as the connection does not have. */
function finished(
  { written, request: drafted, address, login, signature }: ActionDraft,
  base?: Parts,
  shared?: ConnectorLogin,
): Written {
  if (!address) return written;
  const same = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
  const isUnderBase = address.base !== undefined && same(address.base, base);
  const parts = isUnderBase ? address.rest : address.whole;
  // Text may hold slashes and escapes, which Informatica leaves as they are, and only `url` does too.
  const isPath = parts.every((part) =>
    typeof part === 'string'
      ? !/[{}]/.test(part)
      : isField(part.code) && typeOf(part.code, signature.input)?.type === 'integer',
  );
  const request = { ...drafted };
  if (parts.length > 0)
    request[isUnderBase && isPath && typeof parts[0] === 'string' ? 'path' : 'url'] = asValue(parts);
  if (same(login, shared)) return { ...written, request };
  if (login) {
    const pair = asFormula(joined([...login.user, ':', ...login.password]));
    request.headers = { ...request.headers, Authorization: `= 'Basic ' || util:base64Encode(${pair})` };
  }
  return { ...written, auth: shared ? false : undefined, request };
}
