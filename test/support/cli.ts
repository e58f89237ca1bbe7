import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { checkStoredReports } from './conservation.ts';

const BIN = fileURLToPath(new URL('../../src/cli/stepgate.js', import.meta.url));

/** A folder that is removed when the test ends. */
export function scratchFolder(files = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'stepgate-test-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(root, files);
  return root;
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
  }
}

/** A scratch project, from one YAML text or `{ path: content }`, driven through the built command. */
export function cliProject(files, env = {}) {
  const root = scratchFolder();
  checkStoredReports(root);
  const dir = path.join(root, 'definitions');
  fs.mkdirSync(dir);
  writeFiles(dir, typeof files === 'string' ? { 'main.yaml': files } : files);

  function start(...args) {
    const child = spawn(process.execPath, [BIN, ...args], { cwd: root, env: { ...process.env, ...env } });
    const printed = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        printed[stream] += text;
      });
    }
    const closed = once(child, 'close');
    const kill = async (signal = 'SIGKILL') => {
      child.kill(signal);
      await closed;
    };
    onTestFinished(() => kill());
    return { child, printed, closed, kill };
  }

  async function cli(...args) {
    const { child, printed, closed } = start(...args);
    child.stdin.end();
    const [code] = await closed;
    return { code, ...printed };
  }

  async function json(...args) {
    const { stdout, stderr } = await cli(...args, '--json');
    if (!stdout) throw new Error(`stepgate ${args.join(' ')} printed no JSON:\n${stderr}`);
    return JSON.parse(stdout);
  }

  async function serve(...args) {
    const server = start('serve', '--port', '0', ...args);
    const url = await eventually(() => {
      const said = server.printed.stdout + server.printed.stderr;
      return said.match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/)?.[0] ?? Promise.reject(new Error(`No URL in:\n${said}`));
    });
    return { url, ...server };
  }

  return { root, dir, data: path.join(root, '.stepgate'), start, cli, json, serve };
}

/** Tries until `check` stops throwing. */
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
