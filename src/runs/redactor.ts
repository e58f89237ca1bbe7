import { FaultError } from '#model/fault.ts';
import { ANY, type Field } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import { holdsSealed, isSecretValue, mapScalars, REDACTED } from '#model/secret-fields.ts';
import { isSecretName } from '#model/secrets.ts';

/** From this length, a credential does not occur in data by chance, even inside a word. */
const UNMISTAKABLE_LENGTH = 16;
/** From this length, it does not occur as a whole word by chance. A shorter one, such as `admin`, needs a label before it. */
const DISTINCT_LENGTH = 8;
/** Messages quote this much of a value that does not fit. */
const QUOTED_LENGTH = 40;

/** A percent escape, as in `key%3Dabc`, ends a word too. */
const WORD_START = '(?<![\\p{L}\\p{N}](?<!%[\\dA-F]{2}))';
const WORD_END = '(?![\\p{L}\\p{N}])';

/** Collects the secrets that one call has used, and redacts them from its results and errors. */
export class Redactor {
  private readonly all = new Set<string>();
  /** Each encoding of each credential, with the length of the credential itself, or more if it cannot be a word. */
  private readonly credentials = new Map<string, number>();
  private readonly labels = new Set(['bearer', 'basic']);

  /** A setting, such as a user or an account, which a reply may legitimately contain. It is redacted only in faults. */
  addSetting(secret: string): void {
    for (const form of encodingsOf(secret)) this.all.add(form);
    if (secret.length > QUOTED_LENGTH) this.all.add(secret.slice(0, QUOTED_LENGTH));
  }

  /** A password, key or token. `label` is the header or parameter that it is sent as. */
  addCredential(secret: string, label?: string): void {
    if (label) this.labels.add(label.toLowerCase());
    for (const each of new Set([secret, secret.replace(/^\s*(bearer|basic|token) +/i, '')])) {
      this.addSetting(each);
      for (const form of encodingsOf(each)) this.credentials.set(form, weightOf(each.trim()));
    }
  }

  /** For the text and details of an error. Truncate only afterwards, or part of a secret remains. */
  hide<Value extends Json>(value: Value): Value {
    if (this.all.size === 0) return value;
    // A short setting, such as the id 4, also occurs inside other words and numbers, which a `catch` may need.
    const isLoose = (form: string): boolean => form.length < DISTINCT_LENGTH && !this.credentials.has(form);
    const patterns = longestFirst(this.all).map((form) =>
      isLoose(form) ? WORD_START + escaped(form) + WORD_END : escaped(form),
    );
    const pattern = new RegExp(patterns.join('|'), 'gu');
    const inText = (text: string): string => text.replace(pattern, REDACTED);
    const changed = mapScalars(value, ANY, (each) => {
      return typeof each === 'string' ? inText(each) : this.all.has(String(each)) ? REDACTED : each;
    });
    return mapEntries(changed, (key, member) => [inText(key), member]);
  }

  /** For data. What `sealed` marks as secret is left whole, since it is about to be sealed. */
  hideCredentials<Value extends Json>(value: Value, sealed: Field = ANY): Value {
    if (this.credentials.size === 0) return value;
    // Few replies echo anything, and this is much quicker than a walk.
    const json = JSON.stringify(value);
    if (![...this.credentials.keys()].some((form) => json.includes(JSON.stringify(form).slice(1, -1)))) return value;
    const label = [...this.labels, 'key', 'token', 'password', 'secret'].map(escaped).join('|');
    const patterns = longestFirst(this.credentials.keys()).map((form) => {
      const length = Number(this.credentials.get(form));
      if (length >= UNMISTAKABLE_LENGTH) return escaped(form);
      const before = length >= DISTINCT_LENGTH ? WORD_START : labelled(label);
      return `${before}${escaped(form)}${WORD_END}`;
    });
    const pattern = new RegExp(patterns.join('|'), 'gu');
    const inText = (text: string): string => text.replace(pattern, REDACTED);
    const isEcho = (each: Json): boolean => typeof each !== 'object' && this.credentials.has(String(each));
    const kept = new Set<Json>();
    const changed = mapScalars(value, sealed, (each, secret) => {
      if (isSecretValue(each, secret)) kept.add(each);
      if (isSecretValue(each, secret) || holdsSealed(each)) return each;
      if (typeof each === 'string') return inText(each);
      return String(each).length >= DISTINCT_LENGTH && isEcho(each) ? REDACTED : each;
    });
    return mapEntries(changed, (key, member) => {
      const isLabel = isSecretName(key) || this.labels.has(key.toLowerCase());
      return [kept.has(key) ? key : inText(key), isLabel && isEcho(member) && !kept.has(member) ? REDACTED : member];
    });
  }

  /** The error, with secrets redacted. */
  error(error: unknown): unknown {
    if (this.all.size === 0 || !(error instanceof Error)) return error;
    if (!(error instanceof FaultError)) {
      for (const key of ['message', 'stack'] as const)
        Reflect.defineProperty(error, key, { value: this.hide(error[key] ?? '') });
      return error;
    }
    const { fault } = error;
    const hidden = { ...fault, reason: this.hide(fault.reason), detail: this.hide(fault.detail) };
    return Object.assign(error, { fault: hidden, message: hidden.reason, stack: '' });
  }
}

/** Its effective length. From five characters on, a mix of letters and digits is as distinctive as a longer word. */
function weightOf(credential: string): number {
  const isMixed = credential.length >= 5 && /\p{L}/u.test(credential) && /\d/.test(credential);
  return Math.max(credential.length, isMixed ? DISTINCT_LENGTH : 0);
}

/** The forms in which a secret may be echoed from a URL, a form, a header, JSON or markup. */
function encodingsOf(secret: string): string[] {
  const bare = Buffer.from(secret.trim()).toString();
  const json = JSON.stringify(bare).slice(1, -1);
  const markup = bare.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const form = new URLSearchParams({ '': bare }).toString().slice(1);
  const quoted = markup.replaceAll('"', '&quot;');
  const url = encodeURIComponent(bare);
  // A query and XML, as they are sent from here, escape the apostrophe too. A header is sent as bytes.
  const sent = [url.replaceAll("'", '%27'), quoted.replaceAll("'", '&#39;'), Buffer.from(bare).toString('latin1')];
  const inUrl = [url.replaceAll('%2F', '/'), url.replace(/%(2F|3A|40|2C|3B|3D)/g, decodeURIComponent), encodeURI(bare)];
  const base64 =
    bare.length >= DISTINCT_LENGTH
      ? [Buffer.from(bare).toString('base64')].flatMap((each) => [each, encodeURIComponent(each)])
      : [];
  return bare ? [bare, url, form, json, json.replaceAll('/', '\\/'), markup, quoted, ...sent, ...inUrl, ...base64] : [];
}

/** A pattern for the place after `Bearer `, `key=`, `"token": "` or `<password>`, in any letter case. */
function labelled(labels: string): string {
  const anyCase = labels.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  return `(?<=(?:${anyCase})[\\\\"' :=>]{1,6})`;
}

function longestFirst(texts: Iterable<string>): string[] {
  return [...texts].sort((a, b) => b.length - a.length);
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

function mapEntries<Value extends Json>(whole: Value, change: (key: string, member: Json) => [string, Json]): Value {
  const walk = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(walk);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => change(key, walk(member))));
  };
  return walk(whole) as Value;
}
