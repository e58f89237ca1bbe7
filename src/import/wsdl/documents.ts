import type { Element } from 'slimdom';
import { Skip } from '../asset.ts';
import { all, attribute } from '../elements.ts';
import type { SourceFile } from '../source.ts';

export const XSD = 'http://www.w3.org/2001/XMLSchema';
export const WSDL = 'http://schemas.xmlsoap.org/wsdl/';

export interface QName {
  readonly namespace: string;
  readonly name: string;
}

/** All that a WSDL declares by name, in itself and in the files beside it that it imports. Nothing is fetched. */
export class Declarations {
  /** The imported locations that are missing from the files being imported. */
  readonly missing = new Set<string>();
  readonly definitions: Element[] = [];
  private readonly named = new Map<string, Element>();
  private readonly namespaces = new Map<Element, string>();
  private readonly opened = new Set<string>();

  constructor(source: SourceFile) {
    this.open(source, '');
  }

  /** The declaration that an attribute such as `type="tns:Order"` names. */
  find(kind: string, holder: Element | undefined, name: string): Element | undefined {
    const wanted = holder && this.nameIn(holder, name);
    return wanted && this.named.get(`${kind} ${wanted.namespace} ${wanted.name}`);
  }

  every(kind: string): Element[] {
    return [...this.named.values()].filter(({ localName }) => localName === kind);
  }

  nameIn(holder: Element, name: string): QName | undefined {
    const [, prefix = null, local] = /^(?:([^:]*):)?(.+)$/.exec(attribute(holder, name)?.trim() ?? '') ?? [];
    if (!local) return undefined;
    // A schema with no namespace of its own takes that of the one that includes it.
    const adopted = attribute(schemaOf(holder), 'targetNamespace') ? '' : this.namespaceOf(holder);
    return { namespace: holder.lookupNamespaceURI(prefix) ?? adopted, name: local };
  }

  /** The target namespace of the schema that a declaration is in. */
  namespaceOf(declaration: Element): string {
    return this.namespaces.get(schemaOf(declaration)) ?? '';
  }

  private open(source: SourceFile, including: string): void {
    const root = this.opened.has(source.path) ? undefined : rootOf(source);
    this.opened.add(source.path);
    if (root?.localName === 'definitions') this.definitions.push(root);
    for (const each of root ? [root, ...all(root, 'types/schema')] : []) this.add(each, source, including);
  }

  private add(owner: Element, source: SourceFile, including: string): void {
    const namespace = attribute(owner, 'targetNamespace') ?? (owner.parentElement ? '' : including);
    this.namespaces.set(owner, namespace);
    for (const child of owner.children) {
      const name = attribute(child, 'name');
      const location = attribute(child, 'schemaLocation') ?? attribute(child, 'location');
      if (name) this.named.set(`${child.localName} ${namespace} ${name}`, child);
      else if (location) {
        const found = localCopy(source, location);
        if (found) this.open(found, child.localName === 'import' ? '' : namespace);
        else this.missing.add(location);
      }
    }
  }
}

/** The WSDL is what gets skipped, so the reason names the file that is broken. */
function rootOf(source: SourceFile): Element | undefined {
  try {
    return source.xml();
  } catch (error) {
    throw error instanceof Skip ? new Skip(error.cause, `${source.fileName}: ${error.message}`) : error;
  }
}

export function schemaOf(element: Element): Element {
  let owner = element;
  while (owner.localName !== 'schema' && owner.parentElement) owner = owner.parentElement;
  return owner;
}

/** For a URL, the file of the same name beside the WSDL, as people save them. */
function localCopy(source: SourceFile, location: string): SourceFile | undefined {
  const path = location.replaceAll('\\', '/').replaceAll('%20', ' ');
  const isRelative = !/^(\w+:|\/)/.test(path);
  return (isRelative ? source.near(path) : undefined) ?? source.near(path.slice(path.lastIndexOf('/') + 1) || '.');
}
