import { parse } from '#loader/parse.ts';
import type { ParsedDefinition } from '#loader/registry.ts';
import type { Field } from '#model/fields.ts';
import { outputType, type ServiceAction } from '#model/service.ts';
import type { ConnectionCatalog } from '../../catalog.ts';
import type { ConnectionAction } from '../../connection-type.ts';
import { compileAction } from './action.ts';
import { connectorSchema } from './schema.ts';

export { connectorSchema };

/** What a REST or SOAP service offers, at whatever address. */
export interface Connector {
  readonly name: string;
  readonly parameters: Readonly<Record<string, Field>>;
  /** The actions as the runtime needs them. */
  readonly actions: Readonly<Record<string, ServiceAction>>;
  /** The actions as the compiler checks calls against them. */
  readonly calls: Readonly<Record<string, ConnectionAction>>;
}

export function compileConnector(
  { name, keys, site }: ParsedDefinition,
  catalog: ConnectionCatalog,
): Connector | undefined {
  const written = parse(connectorSchema, keys, site);
  if (!written) return undefined;
  const { parameters } = written;
  const actions = Object.entries(written.actions).map(
    ([each, action]) => [each, compileAction(action, parameters, site.at('actions', each), catalog)] as const,
  );
  const calls = actions.map(([each, action]) => [each, callOf(action)]);
  return { name, parameters, actions: Object.fromEntries(actions), calls: Object.fromEntries(calls) };
}

function callOf({ input, output, request, writes, repeatable, timeoutSeconds }: ServiceAction): ConnectionAction {
  const parts = request.body?.kind === 'multipart' ? request.body.parts : [];
  return {
    ...{ input, output: outputType({ output }), writes, repeatable, timeoutSeconds },
    check: () => parts.flatMap(({ connection }) => (connection ? [{ connection, writes: false }] : [])),
  };
}
