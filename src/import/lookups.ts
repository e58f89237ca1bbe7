import type { Element } from 'slimdom';
import { afterLines, findLayout } from '#formats/csv/layout.ts';
import { sampleRecords } from '#formats/csv/records.ts';
import { lineBreaks } from '#formats/decode.ts';
import { FaultError } from '#model/fault.ts';
import { type Asset, type ExportFormat, type ImportContext, Skip } from './asset.ts';
import { holdsCredential, isCredentialName, isKnownToken } from './credentials.ts';
import { all, attribute, textAt } from './elements.ts';
import type { SourceFile } from './source.ts';
import { descriptionOf } from './written.ts';

interface Table {
  readonly name: string;
  readonly description?: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** The line `DVM,<name>`, as a spreadsheet may have saved it. */
const FIRST_LINE = /^(?:sep=.)?[\s,;|]*"?DVM"? *([,;\t|]) *"?([^",;\t|\r\n]*).*/i;

/** Oracle Integration's lookups, as DVM files and as the CSV that it exports. */
export const lookups: ExportFormat = {
  read(source) {
    const root = source.xml();
    const table = root
      ? root.localName === 'dvm' && fromXml(root, source)
      : FIRST_LINE.test(source.head) && fromCsv(source);
    return table ? [assetOf(table)] : undefined;
  },
};

function fromXml(dvm: Element, source: SourceFile): Table {
  return {
    name: attribute(dvm, 'name') ?? source.fileName.replace(/\.\w+$/, ''),
    description: textAt(dvm, 'description'),
    columns: all(dvm, 'columns/column').map((column) => attribute(column, 'name') ?? ''),
    rows: all(dvm, 'rows/row').map((row) => all(row, 'cell').map((cell) => cell.textContent ?? '')),
  };
}

function fromCsv(source: SourceFile): Table {
  const [, delimiter, name = ''] = FIRST_LINE.exec(source.head) ?? [];
  // The removed lines are left empty, so that line numbers in messages match the file.
  const text = source.text().replace(FIRST_LINE, (lines) => '\n'.repeat(lineBreaks(lines)));
  try {
    const layout = findLayout(text, { file: source.fileName, delimiter });
    if (layout.names.some((column) => !text.includes(column.replaceAll('"', '""')))) {
      throw new Skip('broken-file', `Line ${layout.skipLines} does not name every column.`);
    }
    const body = afterLines(text, layout.skipLines);
    const records = sampleRecords(body, layout, layout.skipLines + 1, Number.MAX_SAFE_INTEGER);
    const read = records.at(-1)?.lastLine ?? layout.skipLines;
    if (afterLines(text, read).trim())
      throw new Skip('broken-file', `Line ${read + 1}: a quote is opened and never closed.`);
    const filled = records.filter(({ cells }) => cells.some((cell) => cell.trim()));
    const stray = filled.find(({ cells }) =>
      cells.some((cell, index) => cell.trim() && !layout.positions.includes(index)),
    );
    if (stray) throw new Skip('broken-file', `Line ${stray.line} has a value for which there is no column.`);
    const rows = filled.map(({ cells }) => layout.positions.map((position) => cells[position] ?? ''));
    return { name: name.trim() || source.fileName.replace(/\.\w+$/, ''), columns: layout.names, rows };
  } catch (error) {
    // The reader's advice is about keys of a step, which an import does not have.
    throw error instanceof FaultError ? new Skip('broken-file', error.message.replace(/ Set ".*/, '')) : error;
  }
}

function assetOf({ name, description, columns, rows }: Table): Asset {
  if (columns.length === 0) throw new Skip('broken-file', 'The lookup has no columns.');
  const long = rows.findIndex((row) => row.length > columns.length);
  if (long >= 0) throw new Skip('broken-file', `Row ${long + 1} has more cells than there are columns.`);
  return {
    kind: 'lookup',
    name,
    convert: (context) => ({
      definitions: [
        {
          kind: 'lookup',
          name: context.name,
          description: descriptionOf(description),
          columns,
          rows: rows.map((row, index) => cellsOf(row, index + 1, columns, context)),
        },
      ],
    }),
  };
}

/** Lookups often hold settings, so a password may be identified by its column's name or by a neighbouring cell. */
function cellsOf(row: readonly string[], number: number, columns: readonly string[], context: ImportContext): string[] {
  const isSettings = columns.some((column) => /value/i.test(column));
  const namesOne = (cell = ''): boolean =>
    /^[\w .-]+$/.test(cell) && isCredentialName(cell) && !/^(pass|pin|key|auth|sig|cookie)$/i.test(cell);
  return columns.map((column, index) => {
    const cell = row[index] ?? '';
    const isNamed =
      namesOne(column) || (isSettings && !/key|name|desc/i.test(column) && row.slice(0, index).some(namesOne));
    // A random-looking word alone is usually an id, which lookups are full of.
    const isMarked = /[:=]/.test(cell) ? holdsCredential(cell) : isKnownToken(cell);
    if (!cell || !(isNamed || isMarked)) return cell;
    context.gap(
      'service-secret',
      `Row ${number} held a credential under ${column}. Make it a secret of the connection that needs it.`,
    );
    return '';
  });
}
