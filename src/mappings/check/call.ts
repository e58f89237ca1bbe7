import type { Connection, ConnectionAction } from '#connections/connection-type.ts';
import type { Site } from '#loader/site.ts';
import type { JsonObject } from '#model/json.ts';
import type { ActionCall } from '#model/mapping-steps.ts';
import { matchName, own } from '#model/names.ts';
import type { MappingDraft } from './draft.ts';
import type { RowShape } from './shape.ts';
import { compileArguments } from './values.ts';

export interface CompiledCall {
  readonly call: ActionCall;
  readonly action: ConnectionAction;
  readonly connection: Connection;
}

/** `call: Connection.action` and its `with`, both at `site`. */
export function compileCall(
  written: { call: string; with?: JsonObject | undefined },
  site: Site,
  mapping: MappingDraft,
  shape?: RowShape,
): CompiledCall | undefined {
  const [, connectionName, name] = /^(.+)\.([^.]+)$/.exec(written.call) ?? [];
  if (connectionName === undefined || name === undefined) {
    return site.at('call').report('invalid-value', { detail: 'Write a call as Connection.action.' });
  }
  const connection = mapping.connection(connectionName, site.at('call'), 'service', true);
  if (!connection) return undefined;
  const action = own(connection.actions, name);
  if (!action)
    return site.at('call').report('unknown-name', { what: 'action', name, known: Object.keys(connection.actions) });

  const given = written.with ?? {};
  const known = Object.keys(action.input);
  const unknown = Object.keys(given).filter((input) => matchName(input, known) === undefined);
  for (const input of unknown) site.at('with', input).reportKey('unknown-name', { what: 'input', name: input, known });
  for (const [input, field] of unknown.length > 0 ? [] : Object.entries(action.input)) {
    const lacking = field.required && field.default === undefined && matchName(input, Object.keys(given)) === undefined;
    if (lacking) site.at('with').reportKey('missing-key', { key: input });
  }
  mapping.uses.push(...(action.check?.(given, site.at('with'), mapping.catalog) ?? []));
  const args = compileArguments(given, site.at('with'), mapping, shape);
  return args && { call: { connection: connectionName, action: name, with: args }, action, connection };
}
