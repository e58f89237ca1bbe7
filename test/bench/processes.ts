// The programs that benchmarks start.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** The benchmarks run from .bench/, into which they are bundled. */
export const ROOT = fileURLToPath(new URL('..', import.meta.url));
const STEPGATE = path.join(ROOT, 'src/cli/stepgate.js');

/** Without Node's own variables: NODE_EXTRA_CA_CERTS alone can triple its start, and so flatter a ratio. */
const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(NODE|AWS|STEPGATE)_/.test(name))),
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
};

/** Gives what the program printed, and fails if it does. */
export async function run(program, args, { cwd, env, input } = {}) {
  const running = promisify(execFile)(program, args, { cwd, env: { ...ENV, ...env } });
  running.child.stdin.end(input);
  return (await running).stdout;
}

export const node = (args, options) => run(process.execPath, args, options);
export const stepgate = (cwd, ...args) => node([STEPGATE, ...args], { cwd });

/** Runs `children/<name>.ts` in a process of its own, so that its memory is its own. Both ways go JSON. */
export async function child(name, job, env) {
  return JSON.parse(
    await node([path.join(ROOT, '.bench/children', `${name}.js`)], { env, input: JSON.stringify(job) }),
  );
}

/** Starts a Node program, and waits for the line that says that it is ready. */
export async function startNode(args, cwd, ready) {
  const server = spawn(process.execPath, args, { cwd, env: ENV, stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(server, 'close');
  const stop = () => server.kill('SIGKILL') && closed;
  const said = [];
  for await (const line of createInterface(server.stdout)) {
    const match = ready.exec(line);
    said.push(line);
    if (!match) continue;
    server.stdout.resume();
    return { found: match[0], pid: server.pid, stop };
  }
  throw new Error(`${args[0]} ended before it was ready:\n${said.join('\n')}`);
}

export async function serve(cwd) {
  const { found, pid, stop } = await startNode([STEPGATE, 'serve', '--port', '0'], cwd, /http:\/\/127\.0\.0\.1:\d+/);
  return { url: found, pid, stop };
}

/** Writes `{ path: content }` under a folder, and gives the folder. */
export function folderOf(root, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
  }
  return root;
}

/** A copy of the example project. */
export function exampleIn(root) {
  fs.cpSync(path.join(ROOT, 'definitions'), path.join(root, 'definitions'), { recursive: true });
  return root;
}
