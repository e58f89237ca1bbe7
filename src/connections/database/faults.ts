import { FaultError, UNKNOWN_OUTCOME } from '#model/fault.ts';
import type { FaultCode } from '#model/fault-codes.ts';
import type { JsonObject } from '#model/json.ts';
import type { DatabaseLogin, Diagnosis } from './driver.ts';

const CODES: Readonly<Record<NonNullable<Diagnosis['cause']>, FaultCode>> = {
  constraint: 'Database.Constraint',
  busy: 'Database.Busy',
  login: 'Auth.Failed',
  lost: 'Network.Failed',
  unsent: 'Network.Failed',
  readOnly: 'Database.Failed',
};

/** A read-only statement tried to write. Nothing was changed. */
export class ReadOnlyViolation extends FaultError {
  constructor(reason: string, detail?: JsonObject) {
    super('Database.Failed', reason, detail);
  }
}

/** A statement's fault. If the connection broke when the statement might have committed, the fault is never retried. */
export function statementFault({ cause, message, code, row }: Diagnosis, couldCommit: boolean): FaultError {
  const detail = { ...(code && { code }), ...(row && { row }) };
  if (cause === 'readOnly') return new ReadOnlyViolation(message, detail);
  if (cause === 'lost' && couldCommit) {
    const reason = `The connection broke before the database answered, so the change may or may not have been made (${message}).`;
    return new FaultError('Database.Failed', reason, { ...detail, ...UNKNOWN_OUTCOME });
  }
  const reason =
    cause === 'lost' || cause === 'unsent' ? `The connection to the database broke (${message}).` : message;
  return new FaultError(cause ? CODES[cause] : 'Database.Failed', reason, detail);
}

/** Says which of name, port, certificate and login is wrong. */
export function connectFault(error: Error, { cause, message }: Diagnosis, login: DatabaseLogin): FaultError {
  const { host, port } = login.address;
  const secrets = [login.password, login.walletPassword].filter((secret): secret is string => Boolean(secret));
  const said = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), message);
  const clues = `${(error as NodeJS.ErrnoException).code} ${message}`;
  const network = (reason: string): FaultError => new FaultError('Network.Failed', reason);
  if (cause === 'login') return new FaultError('Auth.Failed', `${host} refused the login: ${said}`);
  if (/ENOTFOUND|EAI_AGAIN|NJS-530/.test(clues)) return network(`The host name ${host} cannot be resolved.`);
  if (/ECONNREFUSED/.test(clues)) return network(`Nothing listens on port ${port} of ${host}.`);
  if (/does not support SSL|HANDSHAKE_NO_SSL_SUPPORT/.test(clues)) {
    return new FaultError(
      'Auth.Failed',
      `${host} offers no TLS. To connect without, add sslmode=disable to the "url".`,
    );
  }
  // An Oracle listener without TLS just hangs up, or answers in its own protocol.
  if (/NJS-506.*(disconnected|wrong version|packet length|ECONNRESET)/is.test(clues)) {
    return network(
      `Port ${port} of ${host} did not take up TLS. Give the port of its TCPS listener, or to connect without, add sslmode=disable to the "url".`,
    );
  }
  if (/certificate|CERT_|NJS-50[678]/i.test(clues)) {
    return new FaultError(
      'Auth.Failed',
      `The certificate of ${host} is not trusted (${said}). Name its authority's PEM file as "ca".`,
    );
  }
  if (/timeout|timed ?out|E(HOST|NET)UNREACH/i.test(clues)) {
    return network(
      `Port ${port} of ${host} does not answer. A firewall may be in the way, or the connection may need "private: true".`,
    );
  }
  const broke =
    cause === 'lost' ||
    cause === 'unsent' ||
    /ECONNRESET|EPIPE|terminated unexpectedly|socket disconnected/.test(clues);
  return new FaultError(
    broke ? 'Network.Failed' : cause ? CODES[cause] : 'Database.Failed',
    `Connecting to ${host}:${port} failed: ${said}`,
  );
}
