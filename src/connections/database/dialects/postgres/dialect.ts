import { BACKSLASH_STRING, type Dialect, STANDARD_QUOTES } from '../../dialect.ts';

export const postgres: Dialect = {
  product: /postgre/i,
  url: { otherSchemes: ['postgresql'], port: 5432, tls: 'preferred' },
  sql: {
    quoted: [
      new RegExp(`\\be${BACKSLASH_STRING.source}`),
      ...STANDARD_QUOTES,
      /(?<![\w$])\$(?<tag>(?:[a-z_]\w*)?)\$.*?\$\k<tag>\$/,
    ],
    nestsComments: true,
    blockStart: /^\s*create\b[^;]*\bbegin\s+atomic\b/i,
    sideEffects: /\b(?:dblink_exec|pg_logical_slot_get\w+|pg_replication_slot_advance)\b/i,
    takesOffsets: true,
  },
};
