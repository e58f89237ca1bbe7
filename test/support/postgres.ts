import fs from 'node:fs';
import path from 'node:path';
import { PASSWORD, serverFolder } from './database-server.ts';
import { freePort, isMissing } from './programs.ts';

const VERSIONS = '/usr/lib/postgresql';
const newest = fs.existsSync(VERSIONS) ? Math.max(...fs.readdirSync(VERSIONS).map(Number)) : 0;
export const POSTGRES_BIN = path.join(VERSIONS, String(newest), 'bin');

export const postgresMissing = isMissing(
  fs.existsSync(path.join(POSTGRES_BIN, 'postgres')),
  'PostgreSQL',
  'Install postgresql.',
);

/** Starts PostgreSQL on a free loopback port, in a temporary folder. Call `stop` in `afterAll`. */
export async function startPostgres() {
  const { folder, run, serve, certificate } = serverFolder('postgres');
  fs.writeFileSync(path.join(folder, 'password'), PASSWORD);
  const login = '-U tester --pwfile password -A scram-sha-256';
  run(path.join(POSTGRES_BIN, 'initdb'), ...`-D data ${login} -E UTF8 --no-locale --no-sync`.split(' '));
  const port = await freePort();
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    fsync: 'off',
    ssl: 'on',
    ssl_cert_file: '../cert.pem',
    ssl_key_file: '../key.pem',
  };
  const args = ['-D', 'data', ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];
  const stop = await serve(path.join(POSTGRES_BIN, 'postgres'), args, 'ready to accept connections', 'SIGQUIT');
  return { url: `postgres://127.0.0.1:${port}/postgres`, port, user: 'tester', password: PASSWORD, certificate, stop };
}

const PGBOUNCER = '/usr/sbin/pgbouncer';

export const pgbouncerMissing = isMissing(fs.existsSync(PGBOUNCER), 'PgBouncer', 'Install pgbouncer.');

/** Starts PgBouncer in transaction mode before a server. Its database `single` has a pool of one connection. */
export async function startPgbouncer(server) {
  const { folder, serve } = serverFolder('postgres');
  const port = await freePort();
  const target = `host=127.0.0.1 port=${server.port} dbname=postgres`;
  const settings = [
    ...['[databases]', `postgres = ${target}`, `single = ${target} pool_size=1`],
    ...['[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
    ...['pool_mode = transaction', 'auth_type = scram-sha-256', 'auth_file = users.txt'],
  ];
  fs.writeFileSync(path.join(folder, 'pgbouncer.ini'), `${settings.join('\n')}\n`);
  fs.writeFileSync(path.join(folder, 'users.txt'), `"${server.user}" "${server.password}"\n`);
  const stop = await serve(PGBOUNCER, ['pgbouncer.ini'], 'process up', 'SIGKILL');
  return { ...server, url: `postgres://127.0.0.1:${port}/postgres`, port, stop };
}
