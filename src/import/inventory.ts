import path from 'node:path';
import { type Asset, type AssetKind, type ExportFormat, type Reference, Skip } from './asset.ts';
import { definitionName, Names } from './names.ts';
import type { SourceFile } from './source.ts';

/** An asset, with the name and the file that it gets. */
export interface InventoryEntry {
  readonly asset: Asset;
  readonly source: SourceFile;
  readonly name: string;
  /** From the output folder. */
  readonly file: string;
  /** The paths of the same file elsewhere in the import. */
  readonly copies: string[];
}

/** Every asset of an import. Names follow from the order of the paths, so the same export gets the same names. */
export class Inventory {
  readonly entries: InventoryEntry[] = [];
  /** The files that gave no asset. */
  readonly rest = new Map<SourceFile, Skip | undefined>();
  private readonly index = new Map<string, InventoryEntry[]>();
  private readonly names = new Map<AssetKind, Names>([['connection', new Names(['Stage'])]]);
  private readonly files = new Names(['project']);
  private readonly folders = new Map<string, string>();

  constructor(sources: readonly SourceFile[], formats: readonly ExportFormat[]) {
    const seen = new Map<string, InventoryEntry[]>();
    for (const source of sources) {
      const identity = `${source.fileName} ${source.digest}`;
      const same = seen.get(identity);
      for (const { copies } of same ?? []) copies.push(source.path);
      if (same) continue;
      const entries = this.read(source, formats).map((asset) => this.add(asset, source));
      if (entries.length > 0) seen.set(identity, entries);
    }
  }

  find(kind: AssetKind, { guid, name }: Reference, from: InventoryEntry): InventoryEntry | undefined {
    const nearness = ({ source, copies }: InventoryEntry): number =>
      Math.max(...[source.path, ...copies].map((each) => sharedDepth(each, from.source.path)));
    const under = (key: string): InventoryEntry[] | undefined => this.index.get(`${family(kind)} ${key}`);
    const found = (guid && under(`guid ${guid}`)) || (name && under(`name ${name.toLowerCase()}`)) || [];
    return found.toSorted((a, b) => nearness(b) - nearness(a))[0];
  }

  takeName(kind: AssetKind, preferred: string): string {
    const names = this.names.get(family(kind)) ?? new Names();
    this.names.set(family(kind), names);
    // A step calls `Connection.action`.
    return names.take(definitionName(kind === 'connection' ? preferred.replaceAll('.', '_') : preferred));
  }

  takeFile(folder: readonly string[], name: string, kind: AssetKind): string {
    // Folders that differ only in case are one folder on most laptops.
    const folderPath = folder.map(definitionName).reduce((parent, each) => {
      const wanted = path.posix.join(parent, each);
      if (!this.folders.has(wanted.toLowerCase())) this.folders.set(wanted.toLowerCase(), wanted);
      return this.folders.get(wanted.toLowerCase()) ?? wanted;
    }, '');
    return `${this.files.take(path.posix.join(folderPath, `${name}.${kind}`))}.yaml`;
  }

  private read(source: SourceFile, formats: readonly ExportFormat[]): readonly Asset[] {
    try {
      for (const format of formats) {
        const assets = format.read(source);
        if (assets?.length) return assets;
      }
      this.rest.set(source, undefined);
    } catch (error) {
      this.rest.set(source, asSkip(error));
    }
    return [];
  }

  private add(asset: Asset, source: SourceFile): InventoryEntry {
    const name = this.takeName(asset.kind, asset.name);
    const file = this.takeFile(asset.folder ?? folderOf(source), name, asset.kind);
    const entry: InventoryEntry = { asset, source, name, file, copies: [] };
    const names = [asset.name, ...(asset.aliases ?? [])].map((each) => `name ${each.toLowerCase()}`);
    const guid = asset.guid ?? source.guid;
    for (const key of new Set([...(guid ? [`guid ${guid}`] : []), ...names])) {
      const full = `${family(asset.kind)} ${key}`;
      this.index.set(full, [...(this.index.get(full) ?? []), entry]);
    }
    this.entries.push(entry);
    return entry;
  }
}

/** An export can contain anything, and one file that crashes a converter must not stop the import of the others. */
export function asSkip(error: unknown): Skip {
  return error instanceof Skip ? error : new Skip('importer-failed', `It could not be converted: ${error}`);
}

function family(kind: AssetKind): AssetKind {
  return kind === 'taskflow' ? 'process' : kind;
}

function folderOf(source: SourceFile): string[] {
  const folders = source.path.split('/').slice(0, -1);
  if (folders.includes('Explore')) return folders.slice(folders.lastIndexOf('Explore') + 1);
  return folders.at(-1) === 'SYS' ? ['connections'] : folders.map((name) => name.replace(/\.zip$/i, ''));
}

function sharedDepth(one: string, other: string): number {
  const [ours, theirs] = [one.split('/'), other.split('/')];
  const depth = ours.findIndex((name, index) => name !== theirs[index]);
  return depth < 0 ? ours.length : depth;
}
