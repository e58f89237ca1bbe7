import { readUpTo } from '#platform/files/streams.ts';
import type { Bytes } from '../format.ts';
import type { Worksheet } from './workbook.ts';

const MAX_MEGABYTES = 200;
/** For .xls, and for .xlsb when it is unpacked. Their cells are all held in memory. */
const MAX_BINARY_MEGABYTES = 50;

const COMPOUND_FILE = Buffer.from('d0cf11e0', 'hex');
/** The stream in which a compound file holds an encrypted .xlsx. */
const ENCRYPTED = Buffer.from('EncryptedPackage', 'utf16le');
const PROTECTED = 'it is protected by a password. Save a copy without one';

/** Opens a workbook by its content, ignoring its extension. An error's message says why it cannot be read. */
export async function openWorkbook(content: Bytes, decimalSeparator: string): Promise<Worksheet[]> {
  const bytes = await readUpTo(MAX_MEGABYTES * 2 ** 20, content);
  if (!bytes) throw new Error(`one can be at most ${MAX_MEGABYTES} MB. Save the sheet as CSV`);
  const binary = async (size: number): Promise<Worksheet[]> => {
    if (size > MAX_BINARY_MEGABYTES * 2 ** 20)
      throw new Error(`an .xls or .xlsb file can be at most ${MAX_BINARY_MEGABYTES} MB unpacked. Save it as .xlsx`);
    const { binarySheets } = await import('./binary.ts');
    try {
      return binarySheets(bytes, decimalSeparator);
    } catch (error) {
      throw /password|encrypt/i.test(String(error)) ? new Error(PROTECTED) : error;
    }
  };

  if (bytes.subarray(0, 4).equals(COMPOUND_FILE)) {
    if (bytes.includes(ENCRYPTED)) throw new Error(PROTECTED);
    return binary(bytes.length);
  }
  if (bytes.toString('latin1', 0, 2) !== 'PK') throw new Error(describeOther(bytes));
  const [{ OfficePackage }, { xlsxSheets }] = await Promise.all([import('./package.ts'), import('./cells.ts')]);
  const zip = await OfficePackage.open(bytes).catch(() =>
    Promise.reject(new Error('it is damaged. Was it cut short?')),
  );
  const main = (await zip.relationships('')).find(({ type }) => type === 'officeDocument')?.part ?? 'xl/workbook.xml';
  if (zip.has(main)) return main.endsWith('.bin') ? binary(zip.unpackedBytes) : xlsxSheets(zip, main, decimalSeparator);
  throw new Error(
    zip.has('content.xml') ? 'it is an OpenDocument file. Save it as .xlsx' : 'it is a zip archive of other files',
  );
}

/** Web applications export tables as text or as HTML, and name them .xls so that Excel opens them. */
function describeOther(bytes: Buffer): string {
  if (bytes.length === 0) return 'it has no bytes';
  const isMarkup = bytes.toString('utf8', 0, 64).trimStart().startsWith('<');
  return isMarkup
    ? 'it is HTML or XML. Open it in a spreadsheet and save it as .xlsx'
    : 'it does not begin as one does. If it is text with delimiters, set "format: csv"';
}
