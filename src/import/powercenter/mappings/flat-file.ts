import type { Element } from 'slimdom';
import { isNumeric, isTemporal } from '#model/column-types.ts';
import { own } from '#model/names.ts';
import { DEFAULT_DATE_FORMAT } from '#model/time.ts';
import type { FlowColumn, Written } from '../../dataflow/dataflow.ts';
import { type FlowNote, gapIf } from '../../dataflow/notes.ts';
import { delimiterOf, encodingOf } from '../../dataflow/settings.ts';
import { children, isYes, portOf, text } from './elements.ts';
import type { Instance } from './instance.ts';

export interface FlatFile {
  readonly layout: Written;
  readonly columns: FlowColumn[];
  readonly notes: FlowNote[];
}

const QUOTES = { NONE: 'none', SINGLE: "'" };

/** How a file is read. `fields` are its columns, in order. */
export function readLayout(instance: Instance, fields: readonly Element[]): FlatFile {
  const file = flatFileOf(instance);
  const columns = isFixed(file) ? fixedColumns(fields) : fields.map(portOf);
  const fixed = {
    format: 'fixed',
    trim: isYes(text(file, 'STRIPTRAILINGBLANKS')) ? 'end' : 'none',
    shortLines: isYes(text(file, 'LINESEQUENTIAL')) || undefined,
    nullAs: nullCharacter(file),
  };
  const layout = {
    ...(isFixed(file)
      ? fixed
      : { ...dialect(file), escape: text(file, 'ESCAPE_CHARACTER') || undefined, header: false }),
    skip: Number(text(file, 'SKIPROWS')) || (isFixed(file) ? undefined : 0),
    ...notation(instance, file, columns),
  };
  const packed = fields.find((field) => !/^(display)?$/i.test(text(field, 'USAGE')));
  const notes = [
    ...layoutGaps(instance, file),
    ...gapIf(
      packed,
      'file-layout',
      `${instance.name} has ${text(packed, 'USAGE')} fields, which are not text. Unpack the file first.`,
    ),
  ];
  return { layout, columns, notes };
}

export function writeLayout(instance: Instance, fields: readonly Element[]): FlatFile {
  const { setting } = instance;
  const file = flatFileOf(instance);
  const header = /field names/i.test(setting('Header Options'));
  const columns = fields.map((field, at): FlowColumn => {
    const port = portOf(field);
    const width = isTemporal(port.type) ? dateFormat(instance).length : Number(text(field, 'PRECISION'));
    const widths = children(field, 'FIELDATTRIBUTE').filter((each) => /width/i.test(text(each, 'NAME')));
    return {
      ...port,
      // PowerCenter begins its header with a #.
      column: header && at === 0 ? `#${port.name}` : undefined,
      layout: isFixed(file) ? { width: Number(text(widths[0], 'VALUE')) || width || 1 } : undefined,
    };
  });
  const nullAs = isFixed(file) ? nullCharacter(file)?.trim() || undefined : undefined;
  const layout = {
    ...(isFixed(file)
      ? { format: 'fixed', header: header || undefined, nullAs }
      : { ...dialect(file), header, formulas: 'keep' }),
    ...notation(instance, file, columns),
    newline: /windows|dos/i.test(setting('Line Endings')) ? 'crlf' : undefined,
    ifExists: isYes(setting('Append if Exists')) ? 'append' : undefined,
  };
  const notes = [
    ...layoutGaps(instance, file),
    ...gapIf(
      nullAs && isYes(text(file, 'REPEATABLE')),
      'file-layout',
      `${instance.name} fills a field that is NULL with ${nullAs}.`,
    ),
  ];
  return { layout, columns, notes };
}

/** The fields that hold values, and not other fields. */
export function elementaryFields(parent: Element): Element[] {
  return children(parent, 'SOURCEFIELD').flatMap((field) =>
    text(field, 'FIELDTYPE') === 'GRPITEM' ? elementaryFields(field) : [field],
  );
}

function flatFileOf({ session, name, definition }: Instance): Element | undefined {
  return session.flatFile(name) ?? children(definition, 'FLATFILE')[0];
}

function isFixed(file: Element | undefined): boolean {
  return text(file, 'DELIMITED') === 'NO';
}

function delimiter(file: Element | undefined): string {
  return delimiterOf(text(file, 'DELIMITERS'));
}

function dialect(file: Element | undefined): Written {
  return { format: 'csv', delimiter: delimiter(file), quote: own(QUOTES, text(file, 'QUOTE_CHARACTER')) };
}

function nullCharacter(file: Element | undefined): string | undefined {
  return text(file, 'NULLCHARTYPE') === 'BINARY' ? undefined : text(file, 'NULL_CHARACTER').slice(0, 1) || undefined;
}

/** A COBOL record may describe the same characters twice, with REDEFINES. */
function fixedColumns(fields: readonly Element[]): FlowColumn[] {
  let end = 0;
  return fields.map((field) => {
    const port = portOf(field);
    const offset = field.hasAttribute('PHYSICALOFFSET') ? Number(text(field, 'PHYSICALOFFSET')) : end;
    const width = Number(text(field, 'PHYSICALLENGTH') || text(field, 'PRECISION')) || 1;
    const overlay = offset < end;
    const at = offset === end ? undefined : offset + 1;
    end = Math.max(end, offset + width);
    const picture =
      isNumeric(port.type) && /^S|V/i.test(text(field, 'PICTURETEXT')) ? text(field, 'PICTURETEXT') : undefined;
    return { ...port, overlay, layout: { at, width, picture } };
  });
}

/** It is written as `A  19 mm/dd/yyyy hh24:mi:ss`. */
function dateFormat({ setting }: Instance): string {
  return (
    setting('Datetime Format')
      .replace(/^[AF]\s+\d+\s+/, '')
      .toUpperCase() || DEFAULT_DATE_FORMAT
  );
}

function notation(instance: Instance, file: Element | undefined, columns: readonly FlowColumn[]): Written {
  const separator = instance.setting('Decimal Separator') === ',' ? ',' : '.';
  const isGrouped = /^[.,]$/.test(instance.setting('Thousand Separator'));
  return {
    encoding: encodingOf(text(file, 'CODEPAGE')) || undefined,
    dateFormat: columns.some(({ type }) => isTemporal(type)) ? dateFormat(instance) : undefined,
    decimalSeparator: separator === ',' || isGrouped ? separator : undefined,
  };
}

function layoutGaps({ name }: Instance, file: Element | undefined): FlowNote[] {
  const codePage = text(file, 'CODEPAGE');
  const delimited = {
    'keeps its escape character in the values':
      text(file, 'ESCAPE_CHARACTER') !== '' && isYes(text(file, 'KEEPESCAPECHAR')),
    'takes several delimiters in a row as one': isYes(text(file, 'CONSECDELIMITERSASONE')),
    'has a choice of delimiters': delimiter(file).length > 1 && text(file, 'MULTIDELIMITERSASAND') === 'NO',
  };
  const odd = {
    [`is in the code page ${codePage}`]: encodingOf(codePage) === undefined,
    ...(!isFixed(file) && delimited),
  };
  return Object.entries(odd).flatMap(([what, holds]) => gapIf(holds, 'file-layout', `The file of ${name} ${what}.`));
}
