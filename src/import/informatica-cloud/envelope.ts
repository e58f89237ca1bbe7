import type { Element } from 'slimdom';
import type { Asset } from '../asset.ts';
import { all, attribute, first, textAt } from '../elements.ts';
import type { SourceFile } from '../source.ts';

/** An asset of Application Integration, out of its `getResponse`. */
export interface ExportItem {
  readonly element: Element;
  readonly description: string | undefined;
  /** The name is the API name, and the alias the one that the designer shows. */
  readonly identity: Pick<Asset, 'name' | 'aliases' | 'guid'>;
}

/** The file's assets whose element has one of these local names, or undefined if it has none. */
export function itemsOf(source: SourceFile, ...localNames: readonly string[]): ExportItem[] | undefined {
  const root = source.xml();
  const items = all(root, 'Item').flatMap((item) => {
    const element = first(item, 'Entry')?.children.find(({ localName }) => localNames.includes(localName));
    return element ? [read(element, item, source)] : [];
  });
  // Older exports have no envelope.
  const isBare = root && localNames.includes(root.localName) && root.namespaceURI?.includes('active-endpoints.com');
  if (isBare) return [read(root, undefined, source)];
  return items.length > 0 ? items : undefined;
}

function read(element: Element, item: Element | undefined, source: SourceFile): ExportItem {
  const name = textAt(item, 'Name') ?? attribute(element, 'name') ?? source.fileName.replace(/(\.[A-Z_]+)?\.xml$/, '');
  const aliases = [textAt(item, 'DisplayName'), attribute(element, 'name'), attribute(element, 'displayName')];
  const guid = textAt(item, 'GUID') ?? attribute(element, 'GUID');
  return {
    element,
    description: textAt(item, 'Description') ?? textAt(element, 'description'),
    identity: { name, aliases: aliases.filter((alias) => alias !== undefined), ...(guid && { guid }) },
  };
}
