import { messageOf } from '#model/fault.ts';
import { failure } from '../items.ts';

/** XQuery's classes of characters, as they are written within JavaScript's `[ ]`. */
const CLASSES: Readonly<Record<string, string>> = {
  d: '\\p{Nd}',
  s: ' \\t\\n\\r',
  w: '\\p{L}\\p{M}\\p{N}\\p{S}',
  i: '\\p{L}_:',
  c: '\\p{L}\\p{M}\\p{N}_:.\\-',
};
const OPPOSITES: Readonly<Record<string, string>> = { D: '\\P{Nd}', W: '\\p{P}\\p{Z}\\p{C}' };

const TOKEN = /\\[pP]\{[^}]*\}|\\.|\[((?:\\.|[^\\[\]])*?)(?:-\[((?:\\.|[^\\[\]])*)\])?\]|./gsu;

const exactly = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

function escapeOf(written: string): string {
  const letter = written.slice(1);
  return CLASSES[letter] ?? OPPOSITES[letter] ?? (/^[a-zA-Z\d]/.test(letter) ? written : exactly(letter));
}

const classOf = (members: string): string => `[${members.replace(/\\[pP]\{[^}]*\}|\\./gsu, escapeOf)}]`;

function translate(pattern: string, flags: string): string {
  if (flags.includes('q')) return [...pattern].map(exactly).join('');
  return pattern.replace(TOKEN, (token, members?: string, without?: string) => {
    if (members !== undefined) return without ? `(?:(?!${classOf(without)})${classOf(members)})` : classOf(members);
    if (!token.startsWith('\\')) return flags.includes('x') && /[ \t\n\r]/.test(token) ? '' : token;
    const named = CLASSES[token.slice(1).toLowerCase()];
    return named ? `[${/[A-Z]/.test(token) ? '^' : ''}${named}]` : escapeOf(token);
  });
}

/** XQuery's regular expression as JavaScript's. */
export function regexOf(pattern: string, flags = ''): RegExp {
  if (!/^[smixq]*$/.test(flags))
    throw failure('FORX0001', `"${flags}" are not flags of a regular expression: use s, m, i, x and q.`);
  try {
    return new RegExp(translate(pattern, flags), `gu${[...new Set(flags.replace(/[xq]/g, ''))].join('')}`);
  } catch (error) {
    throw failure('FORX0002', `"${pattern}" is not a regular expression: ${messageOf(error).replace(/.*: /s, '')}.`);
  }
}
