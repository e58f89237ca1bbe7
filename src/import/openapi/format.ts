import type { JsonObject } from '#model/json.ts';
import { actionOrTodo, actionRepairer, mostFrequent, serverKeys } from '../api/service.ts';
import { type Converted, type ExportFormat, type ImportContext, Skip } from '../asset.ts';
import { withoutCredentials } from '../credentials.ts';
import { fieldName, Names } from '../names.ts';
import type { SourceFile } from '../source.ts';
import { descriptionOf, mapOf } from '../written.ts';
import { actionOf } from './action.ts';
import { objectIn, References, readDocument, textIn } from './document.ts';
import { operationsOf } from './operations.ts';
import { Schemas, typesWithin } from './schema.ts';
import { Security } from './security.ts';

const VERSION = /(?:^|[{,])\s{0,80}["']?(?:openapi|swagger)["']?\s*:\s*["']?\d/m;

/** OpenAPI 2 and 3, in JSON or YAML: a connector, and a connection to its server. */
export const openApi: ExportFormat = {
  read(source) {
    const mayBeOne =
      VERSION.test(source.head) || (/\.(json|ya?ml)$/i.test(source.fileName) && VERSION.test(source.text()));
    const root = mayBeOne ? objectIn(readDocument(source)) : {};
    if (!root.openapi && !root.swagger) return undefined;
    const name = textIn(objectIn(root.info).title) || source.fileName.replace(/\..*/, '');
    return [{ kind: 'connector', name, convert: (context) => convert(root, source, context) }];
  },
};

function convert(root: JsonObject, source: SourceFile, context: ImportContext): Converted {
  const references = new References(source, root, (reference) => {
    const file = withoutCredentials(reference.replace(/(?<=.)#.*/, ''));
    context.gap('missing-dependency', `It refers to ${file}, which is not in the import. Nothing is fetched.`);
  });
  const operations = operationsOf(root, references);
  if (operations.length === 0) throw new Skip('unsupported-asset', 'It describes no operation that could be called.');
  const schemas = new Schemas(references);
  const security = new Security(root, operations, references, context);
  const server = mostFrequent(operations.map((each) => each.server)) ?? '';
  const api = { schemas, security, server, typeOf: typesWithin(operations.length, schemas, context) };
  const names = new Names();
  const actions = operations.map((operation) => {
    const name = names.take(fieldName(operation.name));
    const head = { description: descriptionOf(operation.description), todo: undefined };
    return [name, actionOrTodo(name, head, context, () => actionOf(operation, api))] as const;
  });

  const name = context.reserve('connection', context.name);
  const address = serverKeys(
    server,
    operations.map((each) => each.server),
    name,
    context,
  );
  const secrets = [...security.parameters.values()];
  const connector = {
    kind: 'connector',
    name: context.name,
    description: descriptionOf(objectIn(root.info).description),
    parameters: mapOf(secrets.map((each) => [each, { type: 'text', secret: true }])),
    actions: Object.fromEntries(actions),
  };
  const connection = {
    kind: 'connection',
    name,
    type: 'service',
    connector: context.name,
    ...address,
    auth: security.auth(name, address.baseUrl) ?? address.auth,
    parameters: mapOf(secrets.map((each) => [each, context.secret(name, each)])),
  };
  return { definitions: [connector, connection], repair: actionRepairer(connector.actions, context) };
}
