import { z } from 'zod';

export const xlsxKeys = {
  read: { sheet: z.string().optional().describe('The sheet of a workbook. Default: the first that is not hidden.') },
  write: {
    sheet: z
      .string()
      .max(31)
      .regex(/^(?!')[^[\]:*?/\\]+(?<!')$/, "A sheet's name has none of [ ] : * ? / \\, and no ' at either end.")
      .optional()
      .describe('The name of the sheet in an xlsx file.'),
  },
};
