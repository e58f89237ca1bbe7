import { BACKSLASH_STRING, type Dialect } from '../../dialect.ts';

export const mysql: Dialect = {
  product: /mysql|maria/i,
  url: { otherSchemes: ['mariadb'], port: 3306, tls: 'preferred' },
  sql: {
    quoted: [BACKSLASH_STRING, /"[^"\\]*(?:\\.[^"\\]*)*"/, /`[^`]*`/],
    lineComment: /(?:--(?=\s|$)|#)/,
    blockStart: /^\s*(?:begin\s+not\s+atomic|create\b[^;(]*\b(?:procedure|function|trigger|event))\b/i,
    commits:
      /^\s*(?:(?:create|drop)\b(?!(?:\s+or\s+replace)?\s+temporary)|(?:commit|alter|rename|truncate|grant|revoke|analyze|check|optimize|repair|flush|lock|start)\b|begin(?!\s+not))/i,
    sideEffects: /\binto\b/i,
  },
};
