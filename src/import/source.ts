import { createHash } from 'node:crypto';
import path from 'node:path';
import type { Element } from 'slimdom';
import { decodeXml, headOf, NAMED_DTD } from '#formats/xml/file.ts';
import { parseXml } from '#formats/xml/parse.ts';
import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { Skip } from './asset.ts';

/** A file of the export. A bundle, such as `Orders.MTT.zip`, is one source with `parts`. Reading may throw `Skip`. */
export class SourceFile {
  /** From the package's manifest. */
  guid: string | undefined;
  private root: Element | undefined;

  constructor(
    /** From what was given to the command, with `/` between folders. A zip counts as a folder. */
    readonly path: string,
    readonly bytes: Uint8Array,
    /** The file that a relative reference in this one names. Never a remote one, or one outside the import. */
    readonly near: (relative: string) => SourceFile | undefined,
    /** By their path in the bundle. */
    readonly parts: ReadonlyMap<string, SourceFile> = new Map(),
  ) {}

  get fileName(): string {
    return path.posix.basename(this.path);
  }

  /** Informatica's name for the kind of asset, as in `<name>.<type>.zip`. */
  get type(): string | undefined {
    return /\.([A-Za-z_0-9]+)$/.exec(this.fileName.replace(/\.(xml|zip|json)$/i, ''))?.[1];
  }

  get digest(): string {
    const hash = createHash('sha256').update(this.bytes);
    for (const part of this.parts.values()) hash.update(part.digest);
    return hash.digest('hex');
  }

  /** The start of the text, to tell its format by. It never throws. */
  get head(): string {
    return headOf(this.bytes);
  }

  /** In the encoding that the file declares, else UTF-8. */
  text(): string {
    return orSkip(() => decodeXml(this.bytes));
  }

  /** The root element, or undefined if the file does not begin as XML does. */
  xml(): Element | undefined {
    if (!/^\s*<(?!!doctype html|html)/i.test(this.head)) return undefined;
    this.root ??= orSkip(() => parseXml(this.text().replace(NAMED_DTD, '')));
    return this.root;
  }

  json(): Json {
    const text = this.text();
    try {
      return JSON.parse(text);
    } catch {
      // The parser's message quotes the text, which may be a password.
      throw new Skip('broken-file', `${this.fileName} is not whole, valid JSON.`);
    }
  }
}

/** What `read` gives. A fault of the runtime's readers becomes a `Skip`. */
export function orSkip<Read>(read: () => Read): Read {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FaultError)) throw error;
    throw new Skip(error.fault.code === 'Data.TooLarge' ? 'past-limit' : 'broken-file', error.message);
  }
}
