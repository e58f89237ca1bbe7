import type { FileFormat } from '../format.ts';

/** Workbooks of any age. The reader goes by a file's content, whatever its extension. */
export const xlsx: FileFormat = {
  name: 'xlsx',
  extensions: ['xlsx'],
  readOnlyExtensions: ['xlsm', 'xlsb', 'xls', 'xltx', 'xltm'],
  signature: {
    start: /^\xD0\xCF.\xE0\xA1\xB1/,
    advice: 'It is an Office file. If it is a workbook, set "format: xlsx".',
  },
  binary: true,
  maxValueLength: 32_767,
};
