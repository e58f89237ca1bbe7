import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { localEndpoints } from '#connections/stubs.ts';
import { localStorage } from '#platform/local/storage.ts';
import { scratchFolder } from './cli.ts';
import { buildText } from './compile.ts';
import { callStep } from './step.ts';

/** The part of a local platform that files need. `files` are paths in the data folder; `secrets` are by name. */
export function filesPlatform(yaml, { files = {}, secrets = {} } = {}) {
  const data = scratchFolder(files);
  const platform = {
    manifest: buildText(yaml).manifest,
    storage: localStorage(data),
    secrets: { read: async ({ secret }) => secrets[secret] },
    endpoints: localEndpoints({ data, onClose: onTestFinished }),
    onClose: onTestFinished,
    log: { info() {}, error() {} },
  };
  return { platform, data, read: (file) => fs.readFileSync(path.join(data, file), 'utf8') };
}

export const invoke = (handler, payload) => callStep(handler, { runId: 'r1', step: 'Step', ...payload });
