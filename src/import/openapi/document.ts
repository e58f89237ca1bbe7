import { parse, YAMLParseError } from 'yaml';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { Skip } from '../asset.ts';
import type { SourceFile } from '../source.ts';

/** YAML is read many times slower than JSON. */
const YAML_MEGABYTES = 16;
const MAX_ALIASES = 10_000;

/** Descriptions are often sloppy, so a value of the wrong kind counts as absent. */
export const objectIn = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const listIn = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textIn = (value: Json | undefined): string => (typeof value === 'string' ? value.trim() : '');

export function readDocument(source: SourceFile): Json {
  if (/\.json$/i.test(source.fileName) || /^\s*\{\s*"/.test(source.head)) return source.json();
  if (source.bytes.length > YAML_MEGABYTES * 2 ** 20) {
    throw new Skip('past-limit', `${source.fileName} is YAML of more than ${YAML_MEGABYTES} MB. Save it as JSON.`);
  }
  const text = source.text();
  try {
    return parse(text, { merge: true, uniqueKeys: false, maxAliasCount: MAX_ALIASES, logLevel: 'error' });
  } catch (error) {
    // The parser's message quotes the text, which may be a password.
    const line = error instanceof YAMLParseError ? error.linePos?.[0].line : undefined;
    const why = line ? `is not valid YAML at line ${line}` : 'has YAML aliases that lead nowhere, or repeat too much';
    throw new Skip('broken-file', `${source.fileName} ${why}.`);
  }
}

interface File {
  readonly source: SourceFile;
  readonly root: Json;
}

/** Follows `$ref`s within a description and to the files beside it. Nothing is fetched. */
export class References {
  private readonly files = new Map<string, File>();
  private readonly homes = new Map<JsonObject, File>();

  constructor(
    source: SourceFile,
    root: Json,
    private readonly onMissing: (reference: string) => void,
  ) {
    this.add({ source, root });
  }

  /** The object that a value is or refers to. Undefined if a reference leads nowhere. */
  follow(value: Json | undefined): JsonObject | undefined {
    const seen = new Set<JsonObject>();
    let found: JsonObject | undefined = objectIn(value);
    while (found && typeof found.$ref === 'string') {
      if (seen.has(found)) return void this.onMissing(found.$ref);
      seen.add(found);
      found = this.target(found);
    }
    return found;
  }

  /** One step of `follow`. */
  target(holder: JsonObject): JsonObject | undefined {
    const reference = textIn(holder.$ref);
    const [path = '', pointer = ''] = reference.split('#').map(unescaped);
    const home = this.homes.get(holder);
    const file = path && home ? this.open(home.source, path) : home;
    const keys = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const inside = (value: Json | undefined, key: string): Json | undefined =>
      Array.isArray(value) ? value[Number(key)] : own(objectIn(value), key);
    const found = keys[0] === '' ? keys.slice(1).reduce(inside, file?.root) : undefined;
    return isObject(found) ? found : found === true ? {} : void this.onMissing(reference);
  }

  private open(from: SourceFile, path: string): File | undefined {
    const source = /^(\w+:|\/)/.test(path) ? undefined : from.near(path);
    return source && (this.files.get(source.path) ?? this.add({ source, root: readDocument(source) }));
  }

  private add(file: File): File {
    this.files.set(file.source.path, file);
    const values = new Set([file.root]);
    for (const value of values) {
      if (isObject(value) && '$ref' in value) this.homes.set(value, file);
      for (const member of Object.values(value ?? {})) if (typeof member === 'object') values.add(member);
    }
    return file;
  }
}

function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());
}
