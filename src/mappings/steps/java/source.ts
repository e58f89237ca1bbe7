import type { ColumnType } from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';
import { BASE_CLASS } from './base-class.ts';

export const JAVA_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;

export type Snippets = Readonly<Record<'imports' | 'helpers' | 'onInputRow' | 'onEndOfData', string>>;

export interface JavaSource {
  readonly text: string;
  /** The line, from 1, on which each snippet begins. */
  readonly starts: readonly (readonly [snippet: keyof Snippets, line: number])[];
}

interface JavaType {
  readonly name: string;
  /** An output's initial value for each row. */
  readonly initial: string;
  /** The value of `text`, which is not null. */
  readonly parsed: string;
  /** The function that formats the value as text. */
  readonly writer?: string;
}

const STRING: JavaType = { name: 'String', initial: '""', parsed: '$text' };
/** Informatica's API holds a date as milliseconds since 1970. */
const MOMENT: JavaType = { name: 'long', initial: '0', parsed: '$millis($text)', writer: '$moment' };

const JAVA_TYPES: Readonly<Record<ColumnType['kind'], JavaType>> = {
  text: STRING,
  json: STRING,
  unknown: STRING,
  integer: { name: 'int', initial: '0', parsed: 'Integer.parseInt($text)' },
  bigint: { name: 'long', initial: '0', parsed: 'Long.parseLong($text)' },
  double: { name: 'double', initial: '0', parsed: 'Double.parseDouble($text)' },
  boolean: { name: 'boolean', initial: 'false', parsed: 'Boolean.parseBoolean($text)' },
  decimal: { name: 'BigDecimal', initial: 'BigDecimal.ZERO', parsed: 'new BigDecimal($text)' },
  date: MOMENT,
  datetime: MOMENT,
};

/** The class `Snippet`, in which each field is a variable: first the inputs, then the outputs. */
export function javaSource(snippets: Snippets, input: readonly TypedName[], output: readonly TypedName[]): JavaSource {
  const ports = [...input, ...output].map(({ name, type }) => ({ name, type: JAVA_TYPES[type.kind] }));
  const loads = ports.map(({ name, type }, index) => {
    const unset = index < input.length && /^[A-Z]/.test(type.name) ? 'null' : type.initial;
    return `case ${index}: ${name} = $text == null ? ${unset} : ${type.parsed}; break;`;
  });
  const saves = ports.map(({ name, type }, index) => `case ${index}: return ${type.writer ?? '$plain'}(${name});`);
  const parts: (string | { snippet: keyof Snippets })[] = [
    'import java.io.*; import java.math.*; import java.util.*;',
    { snippet: 'imports' },
    'public class Snippet extends Rows$ {',
    ...ports.map(({ name, type }) => `${type.name} ${name};`),
    'public static void main(String[] args) throws Exception { new Snippet().$run(args); }',
    `void $load(int $port, String $text) { switch ($port) { ${loads.join(' ')} } }`,
    `String $save(int $port) { switch ($port) { ${saves.join(' ')} default: return null; } }`,
    'void $onInputRow() throws Exception {',
    { snippet: 'onInputRow' },
    '}',
    'void $onEndOfData() throws Exception {',
    { snippet: 'onEndOfData' },
    '}',
    { snippet: 'helpers' },
    '}',
    BASE_CLASS,
  ];
  const lines: string[] = [];
  const starts: [keyof Snippets, number][] = [];
  for (const part of parts) {
    if (typeof part !== 'string') starts.push([part.snippet, lines.length + 1]);
    lines.push(...(typeof part === 'string' ? part : snippets[part.snippet]).split('\n'));
  }
  return { text: lines.join('\n'), starts };
}
