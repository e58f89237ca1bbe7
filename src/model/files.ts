import { FaultError } from './fault.ts';

export const IF_EXISTS = ['fail', 'replace', 'append'] as const;
export type IfExists = (typeof IF_EXISTS)[number];

/** What a CSV cell gets that a spreadsheet would run: an apostrophe before it, or nothing. */
export const FORMULAS = ['escape', 'keep'] as const;
export type FormulaHandling = (typeof FORMULAS)[number];

export const FORMATS = ['csv', 'json', 'jsonl', 'parquet', 'xlsx', 'fixed'] as const;
export type Format = (typeof FORMATS)[number];

export type ColumnType =
  | { readonly type: 'text' | 'integer' | 'number' | 'double' | 'boolean' | 'date' | 'datetime' }
  | { readonly type: 'decimal'; readonly precision: number; readonly scale: number };

/** How a file's rows are read. What is absent is found from the file. */
export interface FileFormat {
  readonly format?: Format;
  /** Of a workbook. */
  readonly sheet?: string;
  readonly delimiter?: string;
  /** The character around a value that holds the delimiter, or empty if there is none. Default: a double quote. */
  readonly quote?: string;
  /** The character that makes a delimiter, a quote or a line break after it plain text. */
  readonly escape?: string;
  /** Whether a row names the columns. Without one, `fields` names them in order. */
  readonly header?: boolean;
  /** How many lines stand above the table. */
  readonly skip?: number;
  /** How many rows stand below it, not counting empty ones. */
  readonly footer?: number;
  /** What a row that is the same as the header is taken for. By default it is a fault. */
  readonly repeatedHeaders?: 'skip' | 'keep';
  /** The same for a row within the table that looks like totals. */
  readonly subtotals?: 'skip' | 'keep';
  /** A name that `TextDecoder` knows. */
  readonly encoding?: string;
  /** As in `TO_DATE`: `DD/MM/YYYY HH24:MI:SS`. */
  readonly dateFormat?: string;
  readonly decimalSeparator?: '.' | ',';
  /** The sign or code that may stand by amounts. */
  readonly currency?: string;
  readonly fields?: Readonly<Record<string, ColumnType>>;
}

/** How a source writes its numbers and dates. */
export interface Notation extends Pick<FileFormat, 'dateFormat' | 'decimalSeparator' | 'currency' | 'delimiter'> {
  /** Dates have the `dateFormat` and no other form, as for `TO_DATE`. */
  readonly strict?: boolean;
}

type Chosen = Pick<FileFormat, 'format'>;
export type FileUse = 'read' | 'write';

function byExtension<Kind extends string>(lists: Partial<Record<Kind, string>>): ReadonlyMap<string, Kind> {
  const entries = Object.entries(lists) as [Kind, string][];
  return new Map(entries.flatMap(([kind, list]) => list.split(' ').map((extension) => [extension, kind])));
}

const SUPPORTED = byExtension<Format>({
  json: 'json',
  jsonl: 'jsonl ndjson',
  parquet: 'parquet parq pq',
  xlsx: 'xlsx xlsm xlsb xls xltx xltm',
});

/** These are a layer around a format, so `format` does not overrule them. */
const WRAPPERS = byExtension({
  'an encrypted file': 'pgp gpg asc age enc aes p7m',
  'a compressed file': 'gz gzip bz2 bzip2 xz lzma zst zstd lz4 lzo br z snappy deflate',
  'an archive': 'zip zipx 7z rar tar tgz tbz2 txz cab jar',
});

const UNSUPPORTED = byExtension({
  XML: 'xml xsd xbrl',
  HTML: 'html htm xhtml mht mhtml',
  YAML: 'yaml yml',
  EDI: 'edi x12 edifact',
  Avro: 'avro',
  ORC: 'orc',
  Arrow: 'arrow feather',
  'an OpenDocument spreadsheet': 'ods ots fods',
  'a Numbers spreadsheet': 'numbers',
  'a database file': 'dbf mdb accdb sqlite sqlite3 duckdb',
  'a statistics data set': 'sas7bdat xpt dta rds',
  'binary records': 'bson cbor msgpack protobuf',
  'a document': 'pdf doc docx odt rtf ppt pptx eml',
  'an image': 'png jpg jpeg gif tif tiff',
});

/** A stamp or a marker that is added to a whole name, as in `pay.xml.20270131` and `pay.zip.bak`. */
const SUFFIXES = /(\.(\d[\d_t-]*|bak|old|done|processed|tmp))+$/;

function extensionOf(path: string): string {
  return /\.([^./]+)$/.exec(path.trim().toLowerCase().replace(SUFFIXES, ''))?.[1] ?? '';
}

/** A name that promises no format is CSV: exports come as `.txt`, `.dat` and `.out` too. */
export function formatOf(path: string, { format }: Chosen = {}): Format {
  return format ?? SUPPORTED.get(extensionOf(path)) ?? 'csv';
}

/** Why rows cannot be read from a file of this name, or written to it, if they cannot. */
export function formatRefusal(path: string, { format }: Chosen, use: FileUse): string | undefined {
  const extension = extensionOf(path);
  const [wrapper, unsupported] = [WRAPPERS.get(extension), UNSUPPORTED.get(extension)];
  const refusal = `"${path}" is ${wrapper ?? unsupported} by its name, which Stepgate does not ${use} as rows.`;
  const override = 'If it is plain text in spite of its name, set "format".';
  // Mainframes also name their ASCII exports so.
  if (extension === 'asc' && use === 'read') return format ? undefined : `${refusal} ${override}`;
  if (wrapper) return `${refusal} ${use === 'read' ? 'Unpack or decrypt it first.' : `Remove ".${extension}".`}`;
  if (format) return undefined;
  if (unsupported) return `${refusal} Use .csv, .json, .jsonl, .parquet or .xlsx. ${override}`;
  if (use === 'write' && formatOf(path) === 'xlsx' && extension !== 'xlsx')
    return `Stepgate writes workbooks as .xlsx, not as .${extension}. Change the end of "${path}".`;
  return undefined;
}

/** The format of a file whose name is known only at run time. */
export function requireFormat(path: string, chosen: Chosen, use: FileUse): Format {
  const refusal = formatRefusal(path, chosen, use);
  if (refusal) throw new FaultError('Input.Invalid', refusal, { path });
  return formatOf(path, chosen);
}

/** What a CSV file is written with, unless a key says otherwise. */
export function delimiterOf(path: string): string {
  return /\.tsv$/i.test(path) ? '\t' : ',';
}
