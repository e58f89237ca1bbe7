import type { FileFormat } from '../format.ts';

export const parquet: FileFormat = {
  name: 'parquet',
  extensions: ['parquet', 'parq', 'pq'],
  signature: { start: /^PAR1(?!\s)\p{Cc}/u, advice: 'It is Parquet. Set "format: parquet".' },
  binary: true,
  mappingsOnly: ['read', 'write'],
};
