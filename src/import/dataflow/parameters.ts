import { type ColumnType, isNumeric, isTemporal, isWhole } from '#model/column-types.ts';
import type { Field, Fields } from '#model/fields.ts';
import type { MappingBuilder } from './builder.ts';
import type { Written } from './dataflow.ts';

/** A mapping's `parameters` and `state`. One that was declared with no value starts as its type does in Informatica. */
export function declarations({ parameters, variables }: MappingBuilder): { parameters?: Fields; state?: Fields } {
  const declared = (isKept: boolean): Fields | undefined => {
    const fields = [...parameters]
      .filter(([key]) => variables.has(key) === isKept)
      .map(([, { name, type, description, initial, undeclared }]): [string, Field] => [
        name,
        {
          type: fieldType(type),
          ...(undeclared ? { required: !isKept || undefined } : { default: parameterValue(initial ?? '', type) }),
          description: description || undefined,
        },
      ]);
    return fields.length > 0 ? Object.fromEntries(fields) : undefined;
  };
  return { parameters: declared(false), state: declared(true) };
}

export function givenValues({ parameters }: MappingBuilder): Written {
  const given = [...parameters.values()].flatMap(({ name, type, given }) =>
    given === undefined ? [] : [[name, parameterValue(given, type)]],
  );
  return Object.fromEntries(given);
}

export function fieldType(type: ColumnType): 'text' | 'integer' | 'number' | 'datetime' {
  if (isTemporal(type)) return 'datetime';
  if (!isNumeric(type)) return 'text';
  return isWhole(type) ? 'integer' : 'number';
}

/** A value as Informatica writes it, as a field of that type takes it. */
export function parameterValue(written: string, type: ColumnType): string | number {
  const text = written.trim();
  if (isNumeric(type)) return String(Number(text)) === (text || '0') ? Number(text) : text;
  if (!isTemporal(type)) return written;
  const iso = (text || '1753-01-01').replace(
    /^(\d\d?)\/(\d\d?)\/(\d{4})/,
    (_, month: string, day: string, year: string) => `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`,
  );
  return iso.length === 10 ? `${iso}T00:00:00` : iso.replace(' ', 'T');
}
