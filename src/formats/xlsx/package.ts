import { type FileEntry, Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import sax from 'sax';

/** Elements and attributes are named without their prefix, which differs from program to program. */
export interface XmlHandler {
  open?(name: string, attribute: (name: string) => string | undefined): void;
  text?(text: string): void;
  close?(name: string): void;
}

export interface Relationship {
  readonly id: string;
  /** The last word of its URI, such as `worksheet`. */
  readonly type: string;
  readonly part: string;
}

/** For the parts whose content is held in memory. */
const MAX_PART_BYTES = 256 * 2 ** 20;

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);
const partKey = (name: string): string => name.replaceAll('\\', '/').replace(/^\//, '').toLowerCase();

/** An Office file: a zip of XML parts. */
export class OfficePackage {
  private constructor(private readonly entries: ReadonlyMap<string, FileEntry>) {}

  static async open(bytes: Uint8Array): Promise<OfficePackage> {
    // Some programs write an entry's two headers differently, which spreadsheets accept. Its checksum must still hold.
    const zip = new ZipReader(new Uint8ArrayReader(bytes), {
      useWebWorkers: false,
      checkSignature: true,
      strictness: 'tolerant',
    });
    const files = (await zip.getEntries()).filter((entry): entry is FileEntry => !entry.directory);
    return new OfficePackage(new Map(files.map((entry) => [partKey(entry.filename), entry])));
  }

  get unpackedBytes(): number {
    return [...this.entries.values()].reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  }

  has(part: string): boolean {
    return this.entries.has(partKey(part));
  }

  /** What `part` refers to, or with '' the package itself. */
  async relationships(part: string): Promise<Relationship[]> {
    const found: Relationship[] = [];
    const list = part.replace(/[^/]*$/, '_rels/$&.rels');
    if (!this.has(list)) return found;
    await this.parse(list, {
      open(name, attribute) {
        if (name !== 'Relationship' || attribute('TargetMode') === 'External') return;
        const { pathname } = new URL(attribute('Target') ?? '', `file:///${part}`);
        const type = attribute('Type')?.split('/').at(-1) ?? '';
        found.push({ id: attribute('Id') ?? '', type, part: decodeURIComponent(pathname.slice(1)) });
      },
    });
    return found;
  }

  async parse(part: string, handler: XmlHandler): Promise<void> {
    for await (const _ of this.stream(part, handler, MAX_PART_BYTES));
  }

  /** Yields after each chunk that the handler has been given. */
  async *stream(part: string, handler: XmlHandler, maxBytes: number): AsyncIterable<void> {
    const entry = this.entries.get(partKey(part));
    if (!entry) throw new Error(`its part ${part} is missing`);
    if (entry.uncompressedSize > maxBytes)
      throw new Error(`its part ${part} is more than ${maxBytes / 2 ** 20} MB unpacked. Save the sheet as CSV`);
    const parser = parserFor(part, handler);
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const unpacking = entry.getData(writable);
    // An error that comes before the first byte does not reach the stream by itself.
    unpacking.catch((error: unknown) => writable.abort(error)).catch(() => {});
    const decoder = new TextDecoder('utf-8', { fatal: true });
    for await (const chunk of readable) {
      parser.write(decoder.decode(chunk, { stream: true }));
      yield;
    }
    await unpacking;
    parser.close();
  }
}

function parserFor(part: string, handler: XmlHandler): sax.SAXParser {
  const parser = sax.parser(true);
  parser.onerror = (error): never => {
    throw new Error(`its part ${part} is no valid XML (${error.message.split('\n')[0]})`);
  };
  parser.onopentag = (tag): void => {
    const { attributes } = tag as sax.Tag;
    const prefixed = (name: string): string => Object.keys(attributes).find((key) => key.endsWith(`:${name}`)) ?? '';
    handler.open?.(localName(tag.name), (name) => attributes[name === 'id' ? prefixed(name) : name]);
  };
  parser.ontext = (text): void => handler.text?.(text);
  parser.oncdata = parser.ontext;
  parser.onclosetag = (name): void => handler.close?.(localName(name));
  return parser;
}
