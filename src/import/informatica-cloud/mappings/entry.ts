import { isObject } from '#model/json.ts';
import { Skip } from '../../asset.ts';
import type { SourceFile } from '../../source.ts';

type Members = Readonly<Record<string, unknown>>;

/** What the objects of one document share: their numbers and their classes' names. */
interface Document {
  readonly objects: ReadonlyMap<unknown, Members>;
  readonly classes: Members;
}

const PLAIN: Document = { objects: new Map(), classes: {} };

/** An object in Informatica Cloud's JSON. What is absent reads as empty, and a reference as what it refers to. */
export class CloudObject {
  private readonly members: Members;

  constructor(
    value: unknown,
    private readonly document = PLAIN,
  ) {
    const members = isObject(value) ? value : {};
    this.members = document.objects.get(members['##ID']) ?? members;
  }

  /** The first object of a bundle's file, such as `mtTask.json`. Undefined if the source is no such bundle. */
  static inBundle(source: SourceFile, fileName: string): CloudObject | undefined {
    const value = (source.parts.get(fileName) ?? (source.fileName === fileName ? source : undefined))?.json();
    return value === undefined ? undefined : new CloudObject([value].flat()[0]);
  }

  /** The content of a mapping's graph, in which `$$ID` numbers an object and `##ID` refers to one. */
  static graph(value: unknown): CloudObject {
    const objects = new Map<unknown, Members>();
    const left = [value];
    while (left.length > 0) {
      const next = left.pop();
      if (isObject(next) && '$$ID' in next) objects.set(next.$$ID, next);
      if (typeof next === 'object' && next !== null) for (const member of Object.values(next)) left.push(member);
    }
    const root = new CloudObject(value);
    if (!root.has('content')) throw new Skip('broken-file', 'It holds no mapping.');
    return new CloudObject(root.members.content, { objects, classes: root.at('metadata').at('$$classInfo').members });
  }

  /** The last part of its Java class's name, such as `TmplFilter`. */
  get kind(): string {
    return String(this.document.classes[this.text('$$class')] ?? '').replace(/^.*\./, '');
  }

  get name(): string {
    return this.text('name');
  }

  get description(): string {
    const annotation = this.list('annotations').find((each) => each.text('body'));
    return this.text('description') || (annotation?.text('body') ?? '');
  }

  get keys(): string[] {
    return Object.keys(this.members);
  }

  has(key: string): boolean {
    return (this.members[key] ?? undefined) !== undefined;
  }

  is(other: CloudObject): boolean {
    return this.members === other.members;
  }

  text(key: string): string {
    const value = this.members[key];
    return typeof value === 'object' || value === undefined ? '' : String(value);
  }

  number(key: string): number {
    return Number(this.text(key)) || 0;
  }

  flag(key: string): boolean {
    return this.text(key) === 'true';
  }

  /** An asset's id, without the `saas:@` before it. */
  id(key: string): string {
    return this.text(key).replace(/^(saas:)?@/, '');
  }

  at(key: string): CloudObject {
    return new CloudObject(this.members[key], this.document);
  }

  list(key: string): CloudObject[] {
    return this.items(key).map((item) => new CloudObject(item, this.document));
  }

  texts(key: string): string[] {
    return this.items(key).filter((item) => typeof item === 'string');
  }

  /** The value in a list of names and values. */
  named(key: string, name: string, member = 'value'): string {
    const found = this.list(key).find((each) => each.name.toLowerCase() === name.toLowerCase());
    return found?.text(member) ?? '';
  }

  /** One of a transformation's advanced properties. */
  property(name: string): string {
    return this.named('advancedProperties', name);
  }

  private items(key: string): unknown[] {
    const value = this.members[key];
    return Array.isArray(value) ? value : [];
  }
}
