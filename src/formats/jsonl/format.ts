import type { FileFormat } from '../format.ts';

/** A JSON record on each line. */
export const jsonl: FileFormat = { name: 'jsonl', extensions: ['jsonl', 'ndjson'], nested: true, appendable: true };
