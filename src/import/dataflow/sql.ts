import { textFormula } from '#mappings/check/values.ts';
import { isTemporal } from '#model/column-types.ts';
import type { MappingBuilder } from './builder.ts';
import type { FlowParameter } from './dataflow.ts';
import { builtIn } from './formulas.ts';
import { gap, remark } from './notes.ts';

const NAME = /\$\$\$SessStartTime|\$\$\w+|\$(?:LastRun(?:Time|Date)|PM\w+|Param\w+|Current\w+)/gi;
const PARAMETER = /(?<!\$)\$\$\w+/g;
const PIECE = new RegExp(String.raw`--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|${NAME.source}`, 'gis');
/** Matches SQL that precedes a value, rather than a name or a clause. */
const BEFORE_VALUE =
  /(?:[=<>+*/|,-]|\b(?:between|like|then|else|between\s+\S+\s+and)|\b(?!(?:in|where|and|or|on|not)\b)\w+\s*\()\s*$/i;

export interface BoundSql {
  readonly sql: string;
  /** The bound values that are not simply one parameter. */
  readonly params: Record<string, string> | undefined;
}

/**
 * Informatica substitutes parameters into SQL text. Here values become bind parameters, and only SQL fragments are
 * substituted.
 */
export function bindSql(original: string, label: string, script: MappingBuilder): BoundSql {
  const params: Record<string, string> = {};
  const bind = (formula: string): string => {
    if (/^\$\$\w+$/.test(formula)) return `:${formula.slice(2)}`;
    const name = `value${Object.keys(params).length + 1}`;
    params[name] = `= ${formula}`;
    return `:${name}`;
  };
  const written = original
    .replace(/[ \t]*\r\n?/g, '\n')
    .replaceAll('\\;', ';')
    .trim();
  const sql = written.replace(PIECE, (piece, at: number) => {
    if (/^[-/]/.test(piece)) return piece.replace(NAME, (name) => name.replace(/^\$+/, ':'));
    if (piece.startsWith("'")) {
      const inside = (piece.match(PARAMETER) ?? []).map((name) => script.parameter(name.slice(2)));
      if (inside.some(closesQuotes)) {
        return piece.replace(PARAMETER, (name) => pasted(script.parameter(name.slice(2)), label, script));
      }
      return piece.search(NAME) < 0 ? piece : bind(quotedValue(piece.slice(1, -1), script));
    }
    if (!/^\$\$\w/.test(piece)) return bind(pastedText(piece, script));
    const parameter = script.parameter(piece.slice(2));
    const isValue = BEFORE_VALUE.test(written.slice(Math.max(0, at - 80), at)) && written[at + piece.length] !== '.';
    return isValue && !holdsSql(parameter) ? bind(`$$${parameter.name}`) : pasted(parameter, label, script);
  });
  return { sql, params: Object.keys(params).length > 0 ? params : undefined };
}

/** SQL that runs before or after, and so has no `params`. */
export function bindStatement(original: string | undefined, label: string, script: MappingBuilder): string | undefined {
  if (!original?.trim()) return undefined;
  const { sql, params } = bindSql(original, label, script);
  if (!params) return sql;
  script.note(gap('pasted-sql', `${label}: text is put together inside this SQL, which was left out: ${original}`));
  return undefined;
}

/** Text outside quotes is SQL, unless it is a number. */
function holdsSql({ type, given, initial }: FlowParameter): boolean {
  return type.kind === 'text' && !/^[-+]?[\d.]*$/.test(given ?? initial ?? '');
}

/** Whether the value closes the surrounding quotes, as `a','b` does to make a list in `IN ('$$Codes')`. */
function closesQuotes({ given, initial }: FlowParameter): boolean {
  return /'.*'/s.test(given ?? initial ?? '');
}

function pasted({ name, given, initial }: FlowParameter, label: string, script: MappingBuilder): string {
  const value = given ?? initial;
  if (value !== undefined && !value.includes('$$')) {
    script.note(remark('pasted-sql', `${label}: $$${name} is a piece of SQL, so its value is written in: ${value}`));
    return value;
  }
  script.note(gap('pasted-sql', `${label}: $$${name} is a piece of SQL, and the export has no value for it.`));
  return `:${name}`;
}

function quotedValue(text: string, script: MappingBuilder): string {
  const names = text.match(NAME) ?? [];
  const parts = text
    .split(NAME)
    .flatMap((part, at) => [
      ...(part ? [textFormula(part.replaceAll("''", "'"))] : []),
      ...names.slice(at, at + 1).map((name) => pastedText(name, script)),
    ]);
  return parts.join(' || ');
}

/** The formula for the text that Informatica would paste. */
function pastedText(written: string, script: MappingBuilder): string {
  if (written.startsWith('$$$')) return 'TO_CHAR(SESSSTARTTIME)';
  if (written.startsWith('$$')) {
    const { name, type } = script.parameter(written.slice(2));
    return isTemporal(type) ? `TO_CHAR($$${name})` : `$$${name}`;
  }
  const formula = builtIn(written.slice(1), script);
  if (/Time$/i.test(written)) return `TO_CHAR(${formula}, 'YYYY-MM-DD HH24:MI:SS')`;
  return /^\$LastRunDate$/i.test(written) ? `TO_CHAR(${formula}, 'YYYY-MM-DD')` : formula;
}
