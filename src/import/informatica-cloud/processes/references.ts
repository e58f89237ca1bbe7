import { ANY, type Field } from '#model/fields.ts';
import { matchName } from '#model/names.ts';
import { optionOf } from '../fields.ts';
import { keyOf } from './declarations.ts';
import type { Home, ProcessScope } from './scope.ts';

const VARIABLE = /\$(input|output|temp)\.([\p{L}\p{N}_][\p{L}\p{N}_.-]*)/gu;

/** What stands before a field that is taken as XML: it is serialised, or is an element's content. */
const AS_XML = /(?:(?:toXML|serialize)\(|[>}]\s*\{)\s*$/;

/** Outside formulas a name may hold spaces: `temp.My Task[1]/output`. */
const PATH = /^\$?(input|output|temp)\.\s*([\p{L}\p{N}_][\p{L}\p{N}_ .-]*)((?:\[\d+\]|\/[\p{L}\p{N}_ .@-]+)*)$/u;

/** A place in the original's fields. */
export interface FieldPath {
  readonly group: string;
  readonly name: string;
  /** As in `.Status` or `[1]/lines[2]/sku`. */
  readonly rest: string;
}

/** A dot is part of the field's name if there is such a field, and else leads to a member. */
function split(group: string, dotted: string, scope: ProcessScope): FieldPath {
  const parts = dotted.trim().split('.');
  const length = parts.findLastIndex((_, last) => scope.isKnown(group, parts.slice(0, last + 1).join('.'))) + 1 || 1;
  const name = parts.slice(0, length).join('.');
  return { group, name, rest: dotted.trim().slice(name.length) };
}

export function parsePath(written: string, scope: ProcessScope): FieldPath | undefined {
  const [, group, dotted = '', rest = ''] = PATH.exec(written.trim()) ?? [];
  const path = group === undefined ? undefined : split(group, dotted, scope);
  return path && { ...path, rest: path.rest + rest };
}

export function membersOf({ rest }: FieldPath): string[] {
  return rest.split(/\[\d+\]|[./]/).filter(Boolean);
}

export function isInField(path: FieldPath | undefined, group: string, name: string): path is FieldPath {
  return path !== undefined && keyOf(path.group, path.name) === keyOf(group, name);
}

function valueAt({ path, declared }: Home): string {
  return declared?.isMarkup ? `($${path}[. != ''] ! util:parseXML(.))` : `$${path}`;
}

/** As XML, an object is an element that is named after its type. */
function elementName({ declared }: Home): string | undefined {
  const type = declared?.element && optionOf(declared.element, 'referenceTo')?.textContent;
  return declared?.isMarkup ? undefined : /:([\p{L}_][\p{L}\p{N}_.-]*)$/u.exec(type ?? '')?.[1];
}

/** The formula that reads a path. */
export function readPath({ group, name, rest }: FieldPath, scope: ProcessScope): string {
  const home = scope.read(group, name);
  return [...rest.matchAll(/\[\d+\]|[./][^[./]+/g)].reduce((owner, [part]) => {
    const member = part.slice(1).trim();
    return /^[./](\d|.*\S +\S)/.test(part) ? `util:member(${owner}, '${member}')` : owner + part;
  }, valueAt(home));
}

/** The original's XQuery, with each field under its new name. */
export function renameFields(xquery: string, scope: ProcessScope): string {
  const renamed = xquery.replace(VARIABLE, (whole, group: string, dotted: string, at: number) => {
    const { name, rest } = split(group, dotted, scope);
    const home = scope.read(group, name);
    const isWhole =
      !rest &&
      AS_XML.test(xquery.slice(Math.max(0, at - 200), at)) &&
      /^(\[1\])?\s*[,)}]/.test(xquery.slice(at + whole.length));
    const element = isWhole && elementName(home);
    return element ? `($${home.path} ! <${element}>{*}</${element}>)` : valueAt(home) + rest;
  });
  // Informatica calls the fault of an HTTP status HTTP_404.
  const coded = /fault.*code/is.test(xquery) ? renamed.replace(/(?<=['"])HTTP_(?=\d*['"])/g, 'Http.') : renamed;
  return coded.replace(/\r\n?/g, '\n').trim();
}

/** The key of an `assign` for a path. A position stays only where the field is a list. */
export function targetOf({ group, name, rest }: FieldPath, scope: ProcessScope): string {
  const { path, declared } = scope.write(group, name);
  let field = declared?.field ?? ANY;
  const members = [...rest.matchAll(/(?:\[(\d+)\])?[./]([^[./]+)/g)].map(([, position = '1', member = '']) => {
    const isItem = field.type === 'list' || position !== '1';
    field = memberOf(field, member);
    return `${isItem ? `[${position}]` : ''}.${member}`;
  });
  const last = /\[(\d+)\]$/.exec(rest)?.[1];
  return path + members.join('') + (last && last !== '1' ? `[${last}]` : '');
}

export function typeAt(path: FieldPath, scope: ProcessScope): Field {
  return membersOf(path).reduce(memberOf, scope.find(path.group, path.name)?.field ?? ANY);
}

function memberOf(owner: Field, name: string): Field {
  const { fields = {} } = owner.of ?? owner;
  return fields[matchName(name, Object.keys(fields)) ?? ''] ?? ANY;
}
