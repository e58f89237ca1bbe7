import { textFormula } from '#mappings/check/values.ts';
import { isTemporal } from '#model/column-types.ts';
import { own } from '#model/names.ts';
import { DEFAULT_DATE_FORMAT } from '#model/time.ts';
import type { File, FlowColumn, Written } from '../../dataflow/dataflow.ts';
import { type FlowNote, gap } from '../../dataflow/notes.ts';
import { delimiterOf } from '../../dataflow/settings.ts';
import type { CloudObject } from './entry.ts';
import type { Store } from './store.ts';

const TIME_CODES: Readonly<Record<string, string>> = {
  Y: 'YYYY',
  y: 'YY',
  m: 'MM',
  d: 'DD',
  H: 'HH24',
  I: 'HH12',
  M: 'MI',
  S: 'SS',
  p: 'AM',
};
const QUOTES = { none: 'none', "'": "'" };
const STAMP = /(?:%[YymdHIMSp])+/;

interface FileUse {
  readonly columns: readonly FlowColumn[];
  readonly isWritten: boolean;
  readonly owner: string;
}

export function fileOf(
  { name, notation }: Store,
  path: string,
  attributes: CloudObject,
  { columns, isWritten, owner }: FileUse,
  notes: FlowNote[],
): File {
  const headerLine = attributes.has('headerLineNo') ? attributes.number('headerLineNo') : 1;
  const firstRow = attributes.number('firstDataRow') || headerLine + 1;
  const delimiter = delimiterOf(attributes.text('delimiter'));
  const oddities = {
    'lines between its header and its rows': !isWritten && headerLine > 0 && firstRow > headerLine + 1,
    'several delimiters in a row for one': !isWritten && attributes.flag('consecutiveDelimiter'),
    'its own delimiter of rows': attributes.text('customRowDelimiter'),
  };
  for (const [what, holds] of Object.entries(oddities)) {
    if (holds) notes.push(gap('file-layout', `The file of ${owner} has ${what}.`));
  }
  const layout: Written = {
    format: /\.csv$/i.test(path) ? undefined : 'csv',
    delimiter: isWritten && delimiter === ',' ? undefined : delimiter,
    quote: own(QUOTES, attributes.text('textQualifier').toLowerCase()),
    escape: (!isWritten && attributes.text('escapeChar')) || undefined,
    formulas: isWritten ? 'keep' : undefined,
    header: headerLine === 0 ? false : undefined,
    skip: isWritten ? undefined : (headerLine || firstRow) - 1 || undefined,
    encoding: notation.encoding,
    dateFormat:
      (isWritten && columns.length === 0) || columns.some(({ type }) => isTemporal(type))
        ? (notation.dateFormat ?? DEFAULT_DATE_FORMAT)
        : undefined,
  };
  return { kind: 'file', connection: name, path: stamped(path.replaceAll('\\', '/')), layout };
}

/** A target's name may hold the time of the run, as `%Y%m%d`. */
function stamped(path: string): string {
  if (!STAMP.test(path)) return path;
  const formulaOf = (piece: string): string => {
    if (piece.startsWith('$$')) return piece;
    if (!STAMP.test(piece)) return textFormula(piece);
    return `TO_CHAR(SESSSTARTTIME, '${piece.replace(/%(.)/g, (_, code: string) => TIME_CODES[code] ?? '')}')`;
  };
  const pieces = path.split(new RegExp(String.raw`(${STAMP.source}|\$\$\w+)`)).filter(Boolean);
  return `= ${pieces.map(formulaOf).join(' || ')}`;
}
