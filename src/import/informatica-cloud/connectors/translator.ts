import type { Members } from '../../asset.ts';
import { isCredentialName, replaceCredentials } from '../../credentials.ts';
import { asFormula, joined, type Parts } from '../../formulas.ts';
import { type Attributes, codeOf } from './attributes.ts';
import { readTemplate, stringValue, type Token } from './xquery.ts';

const VARIABLE = /\$([\p{L}_][\p{L}\p{N}_.-]*)/gu;

/** The placeholder for a string while the code around it is analysed. */
const STRING = '¤';
const OPERAND = String.raw`\s*(?:${STRING}|\$[\p{L}\p{N}_.-]+)\s*`;
const JOINED = new RegExp(
  String.raw`^(?:${OPERAND}(?:\|\|${OPERAND})*|\s*(?:fn:)?concat\s*\(${OPERAND}(?:,${OPERAND})*\)\s*)$`,
  'u',
);

/** Matches a prefix that is not part of the credential. In `Authorization`, any first word is the scheme. */
const SCHEME = /^\s*(?:(?:Bearer|Basic|Token)(?:\s+|$)|:)/i;
const ANY_SCHEME = /^\s*(?:[A-Za-z][\w-]*\s+|(?:Bearer|Basic|Token)$|:)/i;
const PUNCTUATION = /^[\s:;,="']*$/;

/** Before a field, as in `sid={$session}`. */
const LABEL = /^[\s;,"]*[A-Za-z_-]+="?$/;

/** Turns one action's templates into Stepgate's terms, and takes the credentials out of them. */
export class Translator {
  private readonly variables = new Map<string, string>();

  constructor(
    private readonly attributes: Attributes,
    input: Members,
  ) {
    for (const each of attributes.list) if (each.original) this.variables.set(each.original, codeOf(each));
    for (const [original, { name }] of Object.entries(input)) this.variables.set(original, `$input.${name}`);
  }

  define(variable: string, code: string): void {
    this.variables.set(variable, code);
  }

  /** `name` is that of the header or parameter whose value it is. A concatenation is taken apart. */
  template(text: string, name = ''): Parts {
    const secret = isCredentialName(name) ? name : undefined;
    const parts = readTemplate(text).flatMap((part) =>
      typeof part === 'string' ? part : (this.operandsOf(part) ?? { code: this.expression(part, secret) }),
    );
    return joined(parts).flatMap((part, index, all) =>
      typeof part === 'string' ? this.text(part, secret, index < all.length - 1) : part,
    );
  }

  /** All the strings in it belong to the credential `secret`, if that is given. */
  expression(tokens: readonly Token[], secret?: string): string {
    const translate = (token: Token, index: number): string => {
      if (token.kind === 'code') return this.renamed(token.text);
      if (token.kind === 'comment') return replaceCredentials(token.text, () => '…');
      if (token.kind === 'markup') {
        const markup = this.text(token.text).map((part) => (typeof part === 'string' ? part : `{${part.code}}`));
        return markup.join('').replace(/<!\[CDATA\[(\{\$connection\.[^{}]+\})\]\]>/g, '$1');
      }
      const before = tokens
        .slice(Math.max(0, index - 2), index)
        .map(({ text }) => text)
        .join('');
      const label = /([\w-]+)["']?\s*:=?\s*$/.exec(before)?.[1] ?? '';
      const parts = this.text(stringValue(token), isCredentialName(label) ? label : secret);
      return parts.every((part) => typeof part === 'string') ? token.text : `(${asFormula(parts)})`;
    };
    return tokens.map(translate).join('').replace(/\r\n?/g, '\n').trim();
  }

  private renamed(code: string): string {
    return code.replace(VARIABLE, (whole, name) => this.variables.get(name) ?? whole);
  }

  private operandsOf(tokens: readonly Token[]): Parts | undefined {
    const outline = tokens.map(({ kind, text }) => (kind === 'string' ? STRING : text)).join('');
    if (!JOINED.test(outline)) return undefined;
    return tokens.flatMap((token): Parts => {
      if (token.kind === 'string') return [stringValue(token)];
      return [...token.text.matchAll(VARIABLE)].map(([variable]) => ({ code: this.renamed(variable) }));
    });
  }

  private text(text: string, secret?: string, isBeforeField = false): Parts {
    if (secret) {
      const scheme = (/authori[sz]ation/i.test(secret) ? ANY_SCHEME : SCHEME).exec(text)?.[0] ?? '';
      const value = text.slice(scheme.length).replace(/:$/, '');
      if (PUNCTUATION.test(value) || (isBeforeField && LABEL.test(value))) return [text];
      return joined([scheme, { code: this.attributes.lift(secret, value) }, text.slice(scheme.length + value.length)]);
    }
    const marked = replaceCredentials(text, (name, value) => `\0${this.attributes.lift(name, value)}\0`);
    return joined(marked.split('\0').map((piece, index) => (index % 2 ? { code: piece } : piece)));
  }
}
