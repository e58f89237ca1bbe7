import type { FileFormat } from '../format.ts';

/** A list of records, or one record. */
export const json: FileFormat = { name: 'json', extensions: ['json'], nested: true };
