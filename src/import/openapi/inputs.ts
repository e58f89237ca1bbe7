import type { Field } from '#model/fields.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { onlyReads, writtenInput } from '../api/service.ts';
import { quoted } from '../formulas.ts';
import { fieldName, Names } from '../names.ts';
import { textIn } from './document.ts';

const SEPARATORS: Readonly<Record<string, string>> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

/** An action's inputs, as its parameters and its body ask for them. */
export class Inputs {
  readonly written: [string, unknown][] = [];
  private readonly names = new Names();

  constructor(private readonly method: string) {}

  /** Gives the formula that reads it. */
  add(preferred: string, field: Field, sample?: Json): string {
    const name = this.names.take(fieldName(preferred.replace(/^\W+(?=\w)|\[\]$/g, '')));
    this.written.push([name, writtenInput(preferred, field, onlyReads(this.method) ? sample : undefined)]);
    return `$input.${name}`;
  }
}

/** The formula for a value in a query or a form, where a list repeats its name unless it is to be joined. */
export function styled(code: string, { type }: Field, { style, explode }: JsonObject): string {
  const separator = own(SEPARATORS, textIn(style));
  const isJoined = explode === false || (explode === undefined && separator !== undefined);
  return type === 'list' && isJoined ? `string-join(${code}, ${quoted(separator ?? ',')})[. != '']` : code;
}
