import { FaultError } from '#model/fault.ts';

/** Says which of name, port, certificate or network is at fault. */
export function networkFault(error: unknown, url: URL): FaultError {
  const { code = '', message, ...peer } = unwrapped(error);
  const ownPort = url.port || (url.protocol === 'https:' ? '443' : '80');
  // Through a proxy, the socket's peer is the proxy.
  const port = String(peer.port ?? ownPort);
  const host = peer.hostname ?? (port === ownPort ? url.hostname : `the proxy ${peer.address}`);
  const failed = (reason: string): FaultError => new FaultError('Network.Failed', reason, { host, port, cause: code });

  const refusal = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(message)?.[1];
  if (refusal === '407')
    return new FaultError('Auth.Failed', 'The proxy refused the login (407). Check its user and password.');
  if (refusal) {
    const reason = `The proxy answered ${refusal} when asked for port ${port} of ${host}. Have it allow that host, or list the host in NO_PROXY or the proxy's "except".`;
    return new FaultError('Network.Failed', reason, { host, port, cause: 'ECONNREFUSED' });
  }
  if (/ALERT_(\w*CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED)/.test(code)) {
    const reason = `${host} wants a client certificate that it trusts. Check the connection's "clientCertificate".`;
    return new FaultError('Auth.Failed', reason, { host, cause: code });
  }
  if (/^(ENOTFOUND|EAI_)/.test(code)) return failed(`The host name ${host} was not found. Check its spelling.`);
  if (code === 'ECONNREFUSED') return failed(`Nothing listens on port ${port} of ${host}. Check the port.`);
  if (/CONNECT_TIMEOUT|ETIMEDOUT|UNREACH/.test(code)) {
    return failed(
      `Port ${port} of ${host} cannot be reached. Check the firewall; a host inside your own network needs "private: true".`,
    );
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new FaultError(
      'Auth.Failed',
      `The certificate of ${host} is not trusted: ${message}. Name a private authority with "ca".`,
      {
        host,
        cause: code,
      },
    );
  }
  if (/^ERR_SSL|^EPROTO/.test(code)) {
    return failed(
      `No TLS connection could be agreed with port ${port} of ${host}. Check that it speaks https, and whether it needs a "clientCertificate".`,
    );
  }
  const advice = url.protocol === 'https:' ? ' If that happens every time, it may want a "clientCertificate".' : '';
  return failed(`The connection to ${host} broke before the reply was whole: ${message}.${advice}`);
}

type SocketError = NodeJS.ErrnoException & { hostname?: string; address?: string; port?: number };

/** undici wraps some of what goes wrong inside a proxy's tunnel. */
function unwrapped(error: unknown): SocketError {
  const { code, cause } = error as SocketError;
  return (code?.startsWith('UND_ERR_PRX') && cause ? cause : error) as SocketError;
}
