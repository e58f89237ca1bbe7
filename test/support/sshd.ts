import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { freePort, isMissing, startServer } from './programs.ts';

const SSHD = '/usr/sbin/sshd';

export const sshdMissing = isMissing(fs.existsSync(SSHD), 'sshd', 'Install openssh-server.');

/**
 * Starts OpenSSH's server on a free loopback port, for SFTP alone, with keys of its own in a temporary folder.
 * It lets the present user in with `privateKey`. Call `stop` in `afterAll`.
 * `refused` names SFTP requests that it turns down, such as `remove`. `more` adds to its settings.
 */
export async function startSshd(refused = [], more = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'stepgate-sshd-')));
  const file = (name) => path.join(folder, name);
  const makeKey = (name, type) => {
    execFileSync('ssh-keygen', ['-q', '-t', type, '-N', '', '-C', '', '-f', file(name)]);
    return fs.readFileSync(file(`${name}.pub`), 'utf8').trim();
  };
  const hostKeys = { ed25519: makeKey('ed25519', 'ed25519'), ecdsa: makeKey('ecdsa', 'ecdsa') };
  makeKey('user', 'ed25519');
  const root = file('root');
  fs.mkdirSync(root);
  // Run by root, sshd needs this folder, which is otherwise made by its service.
  if (process.getuid() === 0) fs.mkdirSync('/run/sshd', { recursive: true });

  const port = await freePort();
  const settings = {
    ListenAddress: `127.0.0.1:${port}`,
    AuthorizedKeysFile: file('user.pub'),
    AuthenticationMethods: 'publickey',
    PidFile: 'none',
    StrictModes: 'no',
    UsePAM: 'no',
    DisableForwarding: 'yes',
    Subsystem: 'sftp internal-sftp',
    ForceCommand: `internal-sftp -d ${root}${refused.length > 0 ? ` -P ${refused}` : ''}`,
    ...more,
  };
  fs.writeFileSync(
    file('config'),
    Object.entries(settings)
      .map((entry) => `${entry.join(' ')}\n`)
      .join(''),
  );
  const args = ['-D', '-e', '-f', file('config'), '-h', file('ed25519'), '-h', file('ecdsa')];
  const stop = await startServer(SSHD, args, { ready: 'Server listening', signal: 'SIGTERM' });

  return {
    host: '127.0.0.1',
    port,
    user: os.userInfo().username,
    privateKey: fs.readFileSync(file('user'), 'utf8'),
    /** As a `.pub` file has it. */
    hostKey: hostKeys.ed25519,
    hostKeys,
    /** Lets in another key, given as a `.pub` file has it. */
    authorize: (key) => fs.appendFileSync(file('user.pub'), `${key}\n`),
    /** An empty folder, in which sessions begin. */
    root,
    async stop() {
      await stop();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
