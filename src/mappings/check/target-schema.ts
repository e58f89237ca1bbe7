import { z } from 'zod';
import { fileFormatKeys } from '#formats/schema.ts';
import { FORMULAS, IF_EXISTS } from '#model/files.ts';
import { WRITE_MODES } from '#model/mapping-steps.ts';
import { columnName, columnNames, formula, nullAs, statements } from './keys.ts';

const sizedField = z.strictObject({
  formula: formula.optional().describe('What the column holds. Default: the field of its name.'),
  width: z.int().min(1).describe('How many characters it takes in a file of fixed width.'),
});

export const columnFormulas = z.record(columnName, z.union([formula, sizedField]));

const { format, delimiter, encoding, dateFormat, decimalSeparator } = fileFormatKeys;

/** Where rows go. */
export const targetSchema = z.strictObject({
  connection: z.string().describe('The connection that holds the file or table.'),
  path: z.string().min(1).optional().describe('The file to write.'),
  table: z.string().min(1).optional().describe('The table to load.'),
  fields: z
    .union([z.array(columnName).min(1), columnFormulas])
    .optional()
    .describe('The fields to write, or each column with its formula. Default: all.'),
  exclude: columnNames.optional().describe('The fields that are not written.'),
  format,
  delimiter: delimiter.describe('What stands between the columns. Default: a tab for .tsv, else a comma.'),
  quote: fileFormatKeys.quote,
  escape: fileFormatKeys.escape,
  formulas: z
    .enum(FORMULAS)
    .optional()
    .describe(
      "Whether a CSV cell that a spreadsheet would run gets a ' before it, or is kept as it is. Default: escape.",
    ),
  header: z
    .boolean()
    .optional()
    .describe('Whether the first row names the columns. Default: true, but for fixed width.'),
  encoding: encoding.describe("The file's encoding. Default: UTF-8."),
  newline: z.enum(['lf', 'crlf']).optional().describe('What ends a line. Default: lf.'),
  sheet: z
    .string()
    .max(31)
    .regex(/^(?!')[^[\]:*?/\\]+(?<!')$/, "A sheet's name has none of [ ] : * ? / \\, and no ' at either end.")
    .optional()
    .describe('The name of the sheet in an xlsx file.'),
  nullAs,
  lineBreaks: z.boolean().optional().describe('Let a value in a file of fixed width hold line breaks.'),
  dateFormat,
  decimalSeparator,
  ifExists: z.enum(IF_EXISTS).optional().describe('What happens if the file is there. Default: replace.'),
  mode: z.enum(WRITE_MODES).optional().describe('What each row does to the table. Default: insert.'),
  keys: columnNames.optional().describe("The columns that identify a row. Default: the table's primary key."),
  strategy: formula.optional().describe('A formula that gives each row DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT.'),
  allowEmpty: z.boolean().optional().describe('Let `replace` empty the table when there are no rows.'),
  create: z.boolean().optional().describe('Create the table if it is missing.'),
  before: statements.optional().describe("SQL that runs before the load, in the task's transaction."),
  after: statements.optional().describe("SQL that runs after the load, in the task's transaction."),
});

export type WrittenTarget = z.output<typeof targetSchema>;

const SELECTION = ['connection', 'fields', 'exclude'];

/** The keys that go with a file, and with a table. */
export const TARGET_FORMS = {
  path: [
    ...SELECTION,
    'format',
    'delimiter',
    'quote',
    'escape',
    'formulas',
    'header',
    'encoding',
    'newline',
    'sheet',
    'nullAs',
    'lineBreaks',
    'dateFormat',
    'decimalSeparator',
    'ifExists',
  ],
  table: [...SELECTION, 'mode', 'keys', 'strategy', 'allowEmpty', 'create', 'before', 'after'],
};
