import type { FileFormat } from '../format.ts';

const MAX_CELL_CHARACTERS = 32_767;

/** Workbooks of any version. The reader goes by a file's content, whatever its extension. */
export const xlsx: FileFormat = {
  name: 'xlsx',
  extensions: ['xlsx'],
  readOnlyExtensions: ['xlsm', 'xlsb', 'xls', 'xltx', 'xltm'],
  signature: {
    start: /^\xD0\xCF.\xE0\xA1\xB1/,
    advice: 'It is an Office file. If it is a workbook, set "format: xlsx".',
  },
  binary: true,
  maxValueLength: MAX_CELL_CHARACTERS,
};
