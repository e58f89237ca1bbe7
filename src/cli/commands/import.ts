import { existsSync } from 'node:fs';
import path from 'node:path';
import { compile } from '#compiler/compile.ts';
import { importFrom } from '#import/import.ts';
import { PROJECT_FILE } from '#import/project.ts';
import { report, summary } from '#import/report.ts';
import { settledProject } from '#import/settings.ts';
import { writeProject } from '#import/write.ts';
import { CommandError } from '#model/command.ts';
import type { Command } from '../command.ts';

export default {
  usage(usage) {
    usage
      .argument('<file-or-dir>', 'an Informatica package, git tree or file; PowerCenter XML; OpenAPI; WSDL; a lookup')
      .requiredOption('--out <dir>', 'the folder to write the definitions to')
      .option('--force', 'overwrite files that are there', false);
  },
  run([given = ''], options) {
    if (!existsSync(given)) throw new CommandError(`There is no file or folder ${given}.`, 2);
    const out = path.resolve(options.out);
    const { assets, files, project } = importFrom(given, {
      compile,
      except: out === path.resolve(given) ? undefined : out,
    });
    const json = {
      assets: assets.map(({ notes, ...asset }) => ({
        ...asset,
        notes: notes.map(({ text }) => text),
        causes: [...new Set(notes.map(({ cause }) => cause))],
      })),
    };
    if (assets.every(({ status }) => status === 'skipped')) {
      const reasons = json.assets.map(({ source, notes }) => `\n  ${source}: ${notes.join(' ')}`);
      return { json, text: `Nothing in ${given} could be imported.${reasons.join('')}`, failed: true };
    }
    const { [PROJECT_FILE]: _, ...definitions } = files;
    const settled = settledProject(out, project);
    const reportFile = `IMPORT-${project.name}.md`;
    const written = { ...(settled ? definitions : files), [reportFile]: report(assets, settled) };
    writeProject(out, written, options.force);
    const next = `${path.join(options.out, reportFile)} has the details. Next: stepgate check --project ${options.out}`;
    return { json, text: [summary(assets), settled, next].filter(Boolean).join('\n\n') };
  },
} satisfies Command<{ readonly out: string; readonly force: boolean }>;
