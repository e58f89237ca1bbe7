/** The placeholder for a redacted credential in a step. */
export const WITHHELD = '(withheld)';

/** Matches a credential's name, in lower-case snake_case. */
const CREDENTIAL =
  /pass(word|wd|phrase|code)|secret|credential|authori[sz]ation|api_?key|(^|_)(pass|pwd|pin|key|sig|signature|sas|jwt|auth|cookie|bearer|webhook)$|token(_?(value|id))?$|(access|private|subscription|app|license|licence)_?key|session_?(id|key)?$/;

/** Matches names that only describe a credential, and keys that are ordinary data. */
const ABOUT_ONE =
  /(^|_)(type|name|method|mode|scheme|endpoint|path)$|(token|auth|authori[sz]ation)_?ur[il]$|(page|next|continuation|sync|skip|delta)_?token|(sort|partition|primary|foreign|row|object|project|issue|business|idempotency)_?key/;

const KNOWN_TOKEN =
  /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|[sr]k_(?:live|test)_|AKIA|AIza)[\w-]{12,}/g;

const NAME = String.raw`[\w.:-]{1,80}`;

/** Patterns for name-value pairs in text. Each has the groups `before`, `name` and `value`. */
const NAMED = [
  String.raw`(?<before>(?:^|[?&;\s"'])(?<name>${NAME})=)(?<value>[^&;\s"'<>{}]+)`,
  String.raw`(?<before>\\?["'](?<name>${NAME})\\?["']\s*:\s*"?)(?<value>(?<=")(?:[^"\\]|\\.)+(?=")|(?<!")\d+)`,
  String.raw`(?<before>\s(?<name>${NAME})=["'])(?<value>[^"'{}]+)(?=["'])`,
  String.raw`(?<before><(?<name>${NAME})(?:\s[^<>]*)?(?<!/)>\s*(?:<!\[CDATA\[)?)(?<value>[^<{}\s][^<{}]*?)(?=\]\]>|\s*</)`,
  String.raw`(?<before>://[^/\s:@]+:)(?<value>[^/\s@]+)(?=@)`,
  String.raw`(?<before>\b(?:Bearer|Basic) )(?<value>(?=[a-z]*[A-Z\d][a-z]*[A-Z\d=._-])[\w.~+/=-]{8,})`,
].map((pattern) => new RegExp(pattern, 'g'));

/** Patterns for name-value pairs in a formula, SQL or Java. A pattern with no `name` finds only passwords. */
const IN_FORMULA = [
  String.raw`(?<before>\$(?<name>[\w./[\]-]{1,120})\s*\)?\s*(?::=|!?=|\beq\b|\bne\b)\s*(?<quote>["']))(?<value>[^"'\n]+)(?=\k<quote>)`,
  String.raw`(?<before>[{,]\s*["']?(?<name>${NAME})["']?\s*:\s*')(?<value>[^'\n{}]+)(?=')`,
  String.raw`(?<before>\b(?<name>\w{0,40}(?:passw(?:or)?d|pwd|secret|token|api_?key))\s*(?:!?==?|<>)\s*(?<quote>["']))(?<value>[^"'\n]{4,})(?=\k<quote>)`,
  String.raw`(?<before>\b(?:USER|TO)\s+\S{1,200}\s+IDENTIFIED BY\s+["']?)(?<value>[^\s"';]+)`,
  String.raw`(?<before>\bgetConnection\([^;]{1,400},\s*")(?<value>[^"]+)(?="\s*\))`,
].map((pattern) => new RegExp(pattern, 'gi'));

/** Patterns for name-value pairs in a command line. */
const IN_COMMAND = [
  String.raw`(?<before>\s--?(?<name>[a-z][\w-]{2,40}) +["']?)(?<value>[^\s"'{$,)|-][^\s"']*)`,
  String.raw`(?<before>\s-[pP](?<!\b(?:mkdir|cp|scp|ssh|sftp|rsync|tar|docker|psql)\b[^;&|\n]{0,200}) ?["']?)(?!ass|ort\b|ath\b|rint|rune|\d{1,5}\b)(?<value>[^\s"'{$,)|-][^\s"']*)`,
  String.raw`(?<before>\s(?:-u|--user) +["']?[^\s:"']{1,100}:)(?<value>[^\s"'{$][^\s"']*)`,
  String.raw`(?<before>\b(?:sqlplus|sqlldr|expdp|impdp) (?:-\w+ )*(?:userid=)?\w+/)(?<value>[^\s"'@{$]+)`,
].map((pattern) => new RegExp(pattern, 'g'));

type Replace = (name: string, value: string) => string;

function wordsOf(name: string): string {
  return name
    .replace(/^.*:/, '')
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toLowerCase();
}

export function isCredentialName(written: string): boolean {
  const name = wordsOf(written);
  return CREDENTIAL.test(name) && !ABOUT_ONE.test(name);
}

/** For the fields of a process, where a `key` is mostly data, and a `passwordHint` is a sentence. */
export function isCredential(name: string, value: string): boolean {
  if (!isCredentialName(name) || /^\s*(true|false|Bearer|Basic)?\s*$/i.test(value)) return false;
  const isSure = /(pass(word|wd|phrase|code)?|pwd|pin|secret|token|authori[sz]ation|(api|access|private|secret)_?key)$/;
  return isSure.test(wordsOf(name)) || /^(?=.*\d)\S{7,}$/.test(value);
}

/** Words and numbers do not change between letters and digits as often as a generated key does. */
function isRandom(word: string): boolean {
  return (word.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= 4;
}

interface Found {
  readonly before: string;
  readonly name: string;
  readonly value: string;
}

function replaceFound(text: string, patterns: RegExp[], counts: (found: Found) => boolean, replace: Replace): string {
  const named = patterns.reduce(
    (rest, pattern) =>
      rest.replace(pattern, (whole, ...args) => {
        const found: Found = { name: 'password', ...args.at(-1) };
        return counts(found) && !found.value.includes('\0') ? found.before + replace(found.name, found.value) : whole;
      }),
    text,
  );
  return named.replace(KNOWN_TOKEN, (value) => replace('token', value));
}

/** Replaces each credential in `text` with `replace(name, value)`. */
export function replaceCredentials(text: string, replace: Replace): string {
  // Outside a URL, a plain "key" is usually half of a key-value pair.
  const counts = ({ before, name, value }: Found): boolean =>
    isCredentialName(name) && !(/^key$/i.test(name) && !before.endsWith('=') && !/\d/.test(value));
  return replaceFound(text, NAMED, counts, replace).replace(/[A-Za-z\d]{20,}/g, (word) =>
    isRandom(word) ? replace('token', word) : word,
  );
}

/** Random-looking words are kept, since in code they are asset ids. */
function withheldWhere(text: string, patterns: RegExp[]): string {
  // Such a value is a variable, an SQL parameter, the code between two strings, or already redacted.
  const isCode = (value: string): boolean => /^(\$|:\w|\s*(,|\|\||\+\s)|…)/.test(value);
  const counts = ({ name, value }: Found): boolean => isCredential(name, value) && !isCode(value);
  // Any string after the start of a cipher call may be its key.
  const keyless = text.replace(/\bAES_(EN|DE)CRYPT\s*\(.*/is, (call) => call.replace(/'[^']+'/g, `'${WITHHELD}'`));
  return replaceFound(keyless, patterns, counts, () => WITHHELD);
}

/** Redacts the credentials in a value of a process's step, which may be text, XQuery or a command. */
export function withheldInValue(text: string): string {
  return withheldWhere(text, [...NAMED, ...IN_FORMULA, ...IN_COMMAND]);
}

/** Redacts the credentials in a mapping's formula, SQL or Java. Outside strings, `pwd=old` compares two fields. */
export function withheldInCode(code: string): string {
  return withheldWhere(code.replace(/'[^']*'|"[^"]*"/g, withheldInValue), IN_FORMULA);
}

/** Redacts the credentials in a note, which may quote a value or code. */
export function withheldInNote(text: string): string {
  return withheldWhere(text, [...NAMED, ...IN_FORMULA]);
}

/** The value of a parameter or a variable, or `WITHHELD` if it is a credential or holds one. */
export function withheldSetting(name: string, value: string): string {
  return isCredential(name, value) || withheldInNote(value) !== value ? WITHHELD : value;
}

export function isKnownToken(text: string): boolean {
  return text.search(KNOWN_TOKEN) >= 0;
}

export function holdsCredential(text: string): boolean {
  return withoutCredentials(text) !== text;
}

/** Redacts the credentials in text that is only read by people. */
export function withoutCredentials(text: string): string {
  return replaceCredentials(text, () => '…');
}
