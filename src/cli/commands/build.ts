import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { buildProject } from '#host/project.ts';
import { openApi } from '#lambdas/gateway/openapi.ts';
import type { Build } from '#model/manifest.ts';
import { plural } from '#model/words.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage.requiredOption('--out <dir>', 'the folder to write to');
  },
  run(_args, options) {
    const files = contents(buildProject(options));
    const out = path.resolve(options.out);
    for (const [name, content] of files) {
      mkdirSync(path.dirname(path.join(out, name)), { recursive: true });
      writeFileSync(path.join(out, name), `${JSON.stringify(content, null, 2)}\n`);
    }
    const machines = plural(files.size - 1, 'state machine');
    return { json: { out, files: [...files.keys()] }, text: `Wrote ${machines} and openapi.json to ${options.out}.` };
  },
} satisfies Command<{ readonly out: string }>;

/** The files by path. Task and onFailure machines go into folders, so their names cannot clash with a process's. */
function contents({ manifest, machines }: Build): Map<string, unknown> {
  const processes = Object.values(manifest.processes);
  const names = new Map<string | undefined, string>([
    ...processes.map(({ machine, name }) => [machine, name] as const),
    ...processes.map(({ onFailure, name }) => [onFailure, `on-failure/${name}`] as const),
    ...Object.values(manifest.tasks).map(({ machine, name }) => [machine, `tasks/${name}`] as const),
  ]);
  const files = new Map<string, unknown>();
  for (const [machine, { definition }] of Object.entries(machines)) {
    files.set(`${names.get(machine) ?? machine}.asl.json`, definition);
  }
  return files.set('openapi.json', openApi(manifest, processes));
}
