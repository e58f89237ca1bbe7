import { realpath, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { findRun } from '#host/runs/target.ts';
import { CommandError } from '#model/command.ts';
import { fitInput, type Mismatch } from '#model/input.ts';
import { own } from '#model/names.ts';
import { chooseOutcome } from '#runs/journal/unknown-outcomes.ts';
import { postMessage } from '#runs/messages.ts';
import { resumeRun } from '#runs/resume.ts';
import { processOf } from '#runs/run.ts';
import { sealGiven } from '#runs/sealing.ts';
import { settleRun } from '#runs/settle.ts';
import { stopRun } from '#runs/stop.ts';
import type { TestDraft } from '#testing/as-test.ts';
import { inProject } from '../outline.ts';
import { defineRuntimeCall } from '../runtime.ts';
import { ofRun, typedValues } from '../workspace.ts';

export const resume = defineRuntimeCall(
  ofRun.extend({ choices: z.record(z.string(), z.enum(['repeat', 'skip'])).optional() }),
  async ({ runId, choices = {} }, runtime, { changes }): Promise<void> => {
    const { platform } = runtime;
    const run = await settleRun(platform, await findRun(runtime, runId));
    for (const [step, choice] of Object.entries(choices)) await chooseOutcome(platform, run, choice, [step]);
    await resumeRun(platform, run);
    changes.emit('change', 'runs');
  },
);

export const stop = defineRuntimeCall(ofRun, async ({ runId }, runtime, { changes }): Promise<void> => {
  await stopRun(runtime.platform, await findRun(runtime, runId));
  changes.emit('change', 'runs');
});

export const sendMessage = defineRuntimeCall(
  ofRun.extend({ name: z.string(), values: typedValues }),
  async ({ runId, name, values }, runtime, { changes }): Promise<{ misfits: readonly Mismatch[] }> => {
    const run = await findRun(runtime, runId);
    const message = own(processOf(runtime.build.manifest, run)?.messages ?? {}, name);
    if (!message) throw new CommandError(`${run.name} receives no message "${name}".`);
    const { value, misfits } = fitInput(message.input, values, { typed: true });
    if (misfits.length > 0) return { misfits };
    await postMessage(runtime.platform, run, name, await sealGiven(runtime.platform.secrets, message.input, value));
    runtime.platform.log.info(`${name} was sent from the console.`, { runId });
    changes.emit('change', 'runs');
    return { misfits };
  },
);

export const draftTest = defineRuntimeCall(ofRun, async ({ runId }, runtime, { options }): Promise<TestDraft> => {
  const { asTest } = await import('#testing/as-test.ts');
  return asTest(runtime, await findRun(runtime, runId), options.project);
});

/** Writes a new file beside the definition that ran, and gives its path in the project. */
export const saveTest = defineRuntimeCall(
  ofRun.extend({ yaml: z.string() }),
  async ({ runId, yaml }, runtime, { options, reload }): Promise<{ file: string }> => {
    const run = await findRun(runtime, runId);
    const project = await realpath(options.project);
    const ran = runtime.compilation.definitions.find(({ name, kind }) => name === run.name && kind !== 'test');
    const beside = await realpath(path.dirname(ran?.site.file.path ?? project));
    const folder = beside.startsWith(project + path.sep) ? beside : project;
    const name = `${run.name.replace(/[^\p{L}\p{N}]+/gu, '-')}-${run.runId.slice(0, 12)}`;
    const target = path.join(folder, `${name}.test.yaml`);
    const file = inProject(project, target);
    await writeFile(target, yaml, { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'EEXIST' ? new CommandError(`This run has been saved already, as ${file}.`) : error;
    });
    await reload();
    return { file };
  },
);
