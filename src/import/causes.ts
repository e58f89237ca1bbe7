import { API_CAUSES } from './api/causes.ts';
import { DATA_CAUSES } from './data/causes.ts';
import { PROCESS_CAUSES } from './process/causes.ts';

/** Why an asset has a note, and what the user does about it. The report is grouped by these. */
export const CAUSES = {
  'broken-file': 'Export these files again: they cannot be read.',
  'unknown-file': 'These files are in no format that is imported.',
  'past-limit': 'Split these files, or unpack them: they are past a limit of the importer.',
  'unsupported-asset': 'Stepgate has nothing like these assets. Rebuild what you need of them.',
  'missing-dependency': 'Export again with dependencies, and import everything together.',
  'skipped-dependency': 'These use an asset that was skipped. Write it, and then the steps that use it.',
  'does-not-compile': 'Write these anew: as converted, they would not pass `stepgate check`.',
  'importer-failed': 'The importer did not expect what these hold. Write them anew, and report it as a bug.',
  renamed: 'These have a new name, since theirs was taken or holds characters that a name cannot.',
  'mail-sender': 'An export names no sender. Add "mail: { from: … }" to project.yaml before you deploy.',
  duplicate: 'These are in the import more than once, and were written once.',
  ...PROCESS_CAUSES,
  ...DATA_CAUSES,
  ...API_CAUSES,
};

export type Cause = keyof typeof CAUSES;
