import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import type { Deployment } from '#cdk/stacks/deployment.ts';
import { CommandError } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';

/** Deploys both stacks, and returns the API's URL. */
export function deployStacks(build: Build): Promise<string> {
  return withAssembly(build, async (folder, { data, service }) => {
    const deploy = ['deploy', '--require-approval', 'never', '--exclusively=true'];
    // If the data stack was deleted by hand, its retained resources are imported again.
    await cdk(folder, [...deploy, data.node.path, '--import-existing-resources']);
    await cdk(folder, [...deploy, service.node.path, '--outputs-file', 'outputs.json']);
    const outputs = JSON.parse(await fs.readFile(path.join(folder, 'outputs.json'), 'utf8'));
    return outputs[service.stackName].Url;
  });
}

/** The output of `cdk diff`. It compares only the templates, so it uploads nothing. */
export function diffStacks(build: Build): Promise<string> {
  return withAssembly(build, (folder) => cdk(folder, ['diff', '--method', 'template'], 'keep'));
}

/** Removes all but the data stack. */
export async function destroyService(build: Build): Promise<void> {
  await withAssembly(build, (folder, { service }) =>
    cdk(folder, ['destroy', service.node.path, '--exclusively', '--force']),
  );
}

async function withAssembly<Result>(
  build: Build,
  work: (folder: string, deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const { synthesise } = await import('#cdk/synthesise.ts');
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'stepgate-deploy-'));
  try {
    return await work(folder, synthesise(build, folder));
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/** Runs the CDK CLI in the assembly's folder, so that another app's cdk.json has no effect. */
async function cdk(folder: string, args: readonly string[], output: 'show' | 'keep' = 'show'): Promise<string> {
  const bin = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
  const to = output === 'show' ? process.stderr : 'pipe';
  const child = spawn(process.execPath, [bin, ...args, '--app', '.', '--no-notices'], {
    cwd: folder,
    env: { CDK_DISABLE_CLI_TELEMETRY: 'true', ...process.env },
    stdio: ['ignore', to, to],
  });
  const said: string[] = [];
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', (text) => said.push(text));
  const [code] = await once(child, 'close');
  if (code !== 0) throw new CommandError(`${said.join('')}cdk ${args[0]} failed, for the reason above.`);
  return said.join('').trim();
}
