import type { Element } from 'slimdom';
import { decodeXml, NAMED_DTD } from '#formats/xml/file.ts';
import { parseXml } from '#formats/xml/parse.ts';
import { FaultError } from '#model/fault.ts';
import { children, named, text } from './elements.ts';

/** An object, and the folder that it is in. */
export interface Found {
  readonly element: Element;
  readonly folder: RepositoryFolder;
}

/** One folder of an export. */
export class RepositoryFolder {
  readonly name: string;

  constructor(
    readonly element: Element,
    private readonly all: readonly RepositoryFolder[],
  ) {
    this.name = text(element, 'NAME');
  }

  /** A shortcut is followed to its folder. Sources of one name are told apart by their `database`. */
  find(tag: string, name: string, database?: string): Found | undefined {
    const own = this.own(tag, name, database);
    if (own) return own;
    const shortcuts = children(this.element, 'SHORTCUT').filter(
      (each) => text(each, 'OBJECTTYPE').toUpperCase() === tag,
    );
    const shortcut = named(shortcuts, name);
    const home = shortcut && this.all.find((folder) => folder.name === text(shortcut, 'FOLDERNAME'));
    return home?.own(tag, text(shortcut, 'REFOBJECTNAME'), text(shortcut, 'REFERENCEDDBD'));
  }

  private own(tag: string, name: string, database = ''): Found | undefined {
    const all = children(this.element, tag);
    const element =
      named(
        all.filter((each) => text(each, 'DBDNAME') === database),
        name,
      ) ?? named(all, name);
    return element && { element, folder: this };
  }
}

/** The folders of an export's file. One that cannot be read is the fault `Data.Invalid`. */
export function parseExport(bytes: Uint8Array): RepositoryFolder[] {
  const root = parseXml(decodeXml(bytes).replace(NAMED_DTD, ''));
  if (root.localName !== 'POWERMART') throw new FaultError('Data.Invalid', 'It is no export from PowerCenter.');
  return foldersOf(root);
}

/** The folders under a `POWERMART` element. */
export function foldersOf(root: Element): RepositoryFolder[] {
  const folders: RepositoryFolder[] = [];
  for (const repository of children(root, 'REPOSITORY')) {
    for (const element of children(repository, 'FOLDER')) folders.push(new RepositoryFolder(element, folders));
  }
  return folders;
}
