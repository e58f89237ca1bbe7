import fs from 'node:fs';
import path from 'node:path';
import { PASSWORD, serverFolder } from './database-server.ts';
import { freePort, isMissing } from './programs.ts';

const MARIADBD = '/usr/sbin/mariadbd';

export const mariadbMissing = isMissing(fs.existsSync(MARIADBD), 'MariaDB', 'Install mariadb-server.');

/** Starts MariaDB on a free loopback port, in a temporary folder. Call `stop` in `afterAll`. */
export const startMariadb = () => start(MARIADBD, ['mariadb-install-db', '--skip-test-db']);

/** Debian has no MySQL, so its tests run only where this names a `mysqld`. */
export const MYSQLD = process.env.STEPGATE_MYSQLD;

/** The same for MySQL itself. */
export const startMysql = () => start(MYSQLD, [MYSQLD, '--initialize-insecure'], ['--mysqlx=off', '--skip-log-bin']);

async function start(program, [installer, ...installing], serving = []) {
  const { folder, run, serve, certificate } = serverFolder('mysql');
  const at = (name) => path.join(folder, name);
  const common = [
    '--no-defaults',
    `--datadir=${at('data')}`,
    `--tmpdir=${folder}`,
    '--innodb-log-file-size=8M',
    '--skip-name-resolve',
  ];
  run(installer, ...common, ...installing);
  const grant = `CREATE USER tester@'127.0.0.1' IDENTIFIED BY '${PASSWORD}';\nGRANT ALL ON *.* TO tester@'127.0.0.1';`;
  fs.writeFileSync(at('init.sql'), `CREATE DATABASE shop CHARACTER SET utf8mb4;\n${grant}\n`);
  const port = await freePort();
  const files = {
    socket: 'socket',
    'pid-file': 'pid',
    'init-file': 'init.sql',
    'ssl-cert': 'cert.pem',
    'ssl-key': 'key.pem',
  };
  const args = [
    ...common,
    ...serving,
    ...Object.entries(files).map(([option, name]) => `--${option}=${at(name)}`),
    // As lax as old servers are, so that it is Stepgate which must be strict.
    ...[`--port=${port}`, '--bind-address=127.0.0.1', '--sql-mode=', '--innodb-flush-log-at-trx-commit=0'],
  ];
  const stop = await serve(program, args, 'ready for connections', 'SIGKILL');
  return { url: `mysql://127.0.0.1:${port}/shop`, port, user: 'tester', password: PASSWORD, certificate, stop };
}
