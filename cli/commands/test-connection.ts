import { hint } from '../../cdk/compiler/problems/hint.ts';
import type { ConnectionSpec } from '../../lambdas/runtime/model/connection.ts';
import { type Build, isDeployed, type Manifest } from '../../lambdas/runtime/model/manifest.ts';
import { getNamed } from '../../lambdas/runtime/model/names.ts';
import { type Command, type Options, Refusal } from '../command.ts';
import { invokeLocal } from '../connections/local.ts';
import { type Invoke, type Result, type Trial, tryConnection } from '../connections/trial.ts';
import { printable } from '../printable.ts';
import { buildProject } from '../project.ts';

const SHOWN_LENGTH = 200;

export default {
  usage(usage) {
    usage.argument('[name]', 'a connection, or Connection.action to call just that action (default: all connections)');
  },
  async run([name], options) {
    const build = buildProject(options);
    const wanted: Wanted[] =
      name === undefined
        ? Object.values(build.manifest.connections).map((spec) => ({ spec }))
        : [find(name, build.manifest)];
    const connections = await withFunctions(build, options, (invoke) =>
      Promise.all(wanted.map(({ spec, action }) => tryConnection(spec, action, invoke))),
    );
    return {
      json: { connections },
      text: printable(connections.flatMap(describe).join('\n')) || 'The project has no connections.',
      failed: connections.flatMap((each) => [each, ...each.actions]).some(({ status }) => status === 'failed'),
    };
  },
} satisfies Command;

interface Wanted {
  readonly spec: ConnectionSpec;
  readonly action?: string;
}

function find(name: string, { connections }: Manifest): Wanted {
  const known = new Map<string, Wanted>(Object.values(connections).map((spec) => [spec.name, { spec }]));
  for (const spec of Object.values(connections)) {
    const actions = spec.type === 'service' ? Object.keys(spec.actions) : [];
    for (const action of actions) known.set(`${spec.name}.${action}`, { spec, action });
  }
  const found = getNamed(name, known);
  if (found) return found;
  throw new Refusal(`There is no connection or service action "${name}".${hint(name, known.keys())}`, 2);
}

async function withFunctions(
  build: Build,
  options: Options,
  work: (invoke: Invoke) => Promise<Trial[]>,
): Promise<Trial[]> {
  const { manifest } = build;
  if (isDeployed(manifest)) {
    const [{ inAccount }, { invokeDeployed }] = await Promise.all([
      import('../account.ts'),
      import('../connections/deployed.ts'),
    ]);
    return inAccount(manifest.environment, () => work(invokeDeployed(manifest)));
  }
  const { openHost } = await import('../local/host.ts');
  const { openDataFolder } = await import('../local/data-folder.ts');
  const { environment: data } = openDataFolder(options, build, console.error)(manifest.environment.name);
  const host = await openHost({ build, project: options.project, data, replace: { store: 'memory' } });
  return work(invokeLocal(host)).finally(() => host.close());
}

function describe(trial: Trial): string[] {
  const line = (what: string, result: Result, said: string): string =>
    `${result.status.padEnd(7)}  ${what}  ${said}`.trimEnd();
  const kind = `(${trial.type}${trial.standIn ? ', stand-in' : ''})`;
  return [
    line(`${trial.name} ${kind}`, trial, trial.status === 'ok' ? '' : explain(trial)),
    ...trial.actions.map((action) => line(`  ${action.name}`, action, explain(action))),
  ];
}

function explain(result: Result): string {
  if (result.status === 'failed') return `${result.fault.code}: ${result.fault.reason}`;
  if (result.status === 'skipped') return result.reason;
  const shown = JSON.stringify(result.output);
  return shown.length > SHOWN_LENGTH ? `${shown.slice(0, SHOWN_LENGTH)}…` : shown;
}
