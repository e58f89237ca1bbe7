import { z } from 'zod';
import { checkDraft } from '../check.ts';
import { readYamlFile, removeYamlFile, writeYamlFile } from '../sources.ts';
import { defineCall } from '../workspace.ts';

const file = z.string().max(1000);

export const openSource = defineCall(z.object({ file }), (input, { options }) =>
  readYamlFile(options.project, input.file),
);

/** `saved` is absent if the file has changed since that version was read. */
export const saveSource = defineCall(
  z.object({ file, text: z.string(), version: z.string().nullable() }),
  async ({ file, ...source }, { options, reload }) => {
    const saved = writeYamlFile(options.project, file, source);
    await reload();
    return { saved };
  },
);

/** Returns the same as `saveSource`. */
export const deleteSource = defineCall(z.object({ file, version: z.string() }), async (input, { options, reload }) => {
  const saved = removeYamlFile(options.project, input.file, input.version);
  await reload();
  return { saved };
});

export const checkSource = defineCall(
  z.object({ file, text: z.string(), document: z.int().optional() }),
  (draft, { options }) => checkDraft(draft, options),
);
