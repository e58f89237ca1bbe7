import { z } from 'zod';

/** A COBOL PICTURE for a zoned decimal: `S` for a sign, and `V` for an implied decimal point. */
const PICTURE = /^S?(9(\(\d+\))?)*(V(9(\(\d+\))?)*)?$/i;

const nullAs = z.string().length(1).optional().describe('The character that stands for NULL in a file of fixed width.');

export const fixedKeys = {
  read: {
    trim: z
      .enum(['both', 'end', 'none'])
      .optional()
      .describe('Which spaces of a fixed-width field are dropped. Default: both.'),
    nullAs,
  },
  write: {
    nullAs,
    lineBreaks: z.boolean().optional().describe('Let a value in a file of fixed width hold line breaks.'),
  },
  field: {
    width: z.int().min(1).optional().describe('How many characters it takes in a file of fixed width.'),
    at: z.int().min(1).optional().describe('Where in a line of fixed width it begins. Default: after the others.'),
    picture: z
      .string()
      .regex(PICTURE, 'Write a picture of digits, such as S9(5)V99.')
      .optional()
      .describe("COBOL's description of a number with an implied point or a sign in its last digit."),
  },
};
