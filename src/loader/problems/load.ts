import { hint } from './hint.ts';
import { detailedError, error, warning } from './problem.ts';

export const LOAD_PROBLEMS = {
  'yaml-syntax': detailedError('The file is not valid YAML.'),
  'not-utf8': error('The file is not UTF-8 text.', () => 'This file is not UTF-8. Save it as UTF-8.'),
  'file-too-large': error(
    'A YAML file exceeds the size limit.',
    (facts: { megabytes: number }) => `This file is larger than ${facts.megabytes} MB. Split it into several.`,
  ),
  'broken-link': error(
    'A YAML file is a symbolic link whose target is missing.',
    () => 'This is a link to a file that is not there, so its definitions are missing. Fix the link, or delete it.',
  ),
  'yaml-tag': error(
    'A value begins with `!` or `&`, which YAML would drop.',
    (facts: { mark: string; quoted: string }) =>
      `YAML takes the leading "${facts.mark}" for a tag or an anchor and drops it. Quote the value: ${facts.quoted}`,
  ),
  'cut-at-hash': error(
    'A `#` that belongs to a value starts a YAML comment.',
    (facts: { quoted: string }) =>
      `YAML takes " #" for the start of a comment, which cuts this value short. Quote it: ${facts.quoted}\nIf it is a comment, put a space after the #.`,
  ),
  'split-at-comma': error(
    'A value inside `{ }` or `[ ]` is split at its own commas.',
    (facts: { quoted: string }) =>
      `Inside { } and [ ], YAML splits this value at its commas. Quote it: ${facts.quoted}`,
  ),
  'needs-quotes': error(
    'A value holds characters that mean something to YAML.',
    (facts: { quoted: string }) => `YAML cannot read this value as written. Quote it: ${facts.quoted}`,
  ),
  'curly-quotes': error(
    'Curly quotes are used in place of straight ones.',
    (facts: { quoted: string }) => `YAML does not treat curly quotes as quotes. Write straight ones: ${facts.quoted}`,
  ),
  'unknown-key': error(
    'A key is not one that the definition takes.',
    (facts: { key: string; known: Iterable<string> }) =>
      `There is no key "${facts.key}" here.${hint(facts.key, facts.known)}`,
  ),
  'missing-key': error('A required key is missing.', (facts: { key: string }) => `The key "${facts.key}" is missing.`),
  'invalid-value': detailedError('A value has the wrong type or format for its key.'),
  'missing-one-of': detailedError('A map has none of the keys that say what it is.'),
  'value-mismatch': detailedError(
    'A default, a sample or another fixed value does not fit the type of its field or parameter.',
  ),
  'formula-not-allowed': detailedError(
    "A formula is written where only a fixed value can be, such as a `default` or a schedule's `with`.",
  ),
  'name-clash': detailedError('A name is already taken by a field, a column or the built-in connection `Stage`.'),
  'invalid-lookup': detailedError(
    'A lookup mixes `values` with `columns`, repeats a column, or has a row of the wrong length.',
  ),
  'unknown-name': error(
    'A name refers to nothing in the project.',
    (facts: { what: string; name: string; known: Iterable<string> }) =>
      `There is no ${facts.what} "${facts.name}".${hint(facts.name, facts.known)}`,
  ),
  'duplicate-name': error(
    'Two things of one kind have the same name.',
    (facts: { what: string; name: string; other: string }) =>
      `There is already a ${facts.what} "${facts.name}", at ${facts.other}.`,
  ),
  'missing-file': error(
    'A file that a definition names is not there.',
    (facts: { path: string }) => `There is no file "${facts.path}". Paths are relative to this YAML file.`,
  ),
  'inherited-value': warning(
    'A deployed environment inherits an address or a lookup value that it does not set itself.',
    (facts: { what: string; environment: string }) =>
      `The environment "${facts.environment}" inherits ${facts.what}. If that is not meant for it, set its own under "environments".`,
  ),
};
