import { API_FORMATS } from './api/formats.ts';
import type { Format } from './asset.ts';
import { DATA_FORMATS } from './data/formats.ts';
import { processFormat } from './process/format.ts';

/** A file belongs to the first that knows it. */
export const FORMATS: readonly Format[] = [processFormat, ...DATA_FORMATS, ...API_FORMATS];
