import type { FileFormat } from '../format.ts';

export const fixed: FileFormat = {
  name: 'fixed',
  extensions: [],
  appendable: true,
  header: false,
  needsWidths: true,
  mappingsOnly: ['write'],
};
