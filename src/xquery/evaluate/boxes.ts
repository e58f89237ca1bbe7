import { randomUUID } from 'node:crypto';
import { Document, Element } from 'slimdom';
import { ANY, type Field, memberType } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import { matchName, own } from '#model/names.ts';
import { SCALARS } from '#model/scalars.ts';
import { textOf } from '../values.ts';
import { type Item, type Member, Temporal } from './items.ts';

/** The JSON value that an element represents. */
export interface Box {
  readonly key: string;
  readonly value: Json;
  readonly field: Field;
  readonly inList: boolean;
  /** Set for a list. */
  readonly items?: readonly Element[];
  /** Set for an object. */
  readonly members?: ReadonlyMap<string, Element>;
}

/**
 * Presents JSON as XML for XQuery to read. Each value has an element, its box, which holds the original value, so that
 * types, keys, nulls and empty lists survive the round trip. An object's element contains its members' elements: none
 * for a null, and one for each item of a list.
 */
export class Boxes {
  readonly document = new Document();
  /**
   * The attribute that marks an element as a box, and survives when XQuery copies it. Its name is random, so data
   * cannot forge it.
   */
  readonly mark = `box-${randomUUID()}`;
  private readonly boxes: Box[] = [];

  box(key: string, given: Json, field: Field = ANY, inList = false): Element {
    const value = given ?? (field.type === 'list' && !inList ? [] : null);
    if (Array.isArray(value)) {
      const items = value.map((item) => this.box(key, item, field.of, true));
      return this.create({ key, value, field, inList, items }, inList ? items : []);
    }
    if (!isObject(value))
      return this.create({ key, value, field, inList }, value === null || value === '' ? [] : [textOf(value)]);
    const members = new Map(
      Object.entries(value).map(([name, member]) => [name, this.box(name, member, own(field.fields ?? {}, name))]),
    );
    return this.create({ key, value, field, inList, members }, this.spread([...members.values()]));
  }

  of(item: Member | undefined): Box | undefined {
    const index = item instanceof Element ? item.getAttribute(this.mark) : null;
    return index === null ? undefined : this.boxes[Number(index)];
  }

  /** Flattens boxed values to a sequence: a null gives nothing, and a list gives its items. */
  spread<Whole extends Item>(wholes: readonly Whole[]): (Whole | Element)[] {
    return wholes.flatMap((whole): readonly (Whole | Element)[] => {
      const box = this.of(whole);
      return box?.items ?? (box?.value === null ? [] : [whole]);
    });
  }

  /** Like `spread`, but unboxes each text, number, boolean and date to its typed value. */
  open(wholes: readonly Item[]): Item[] {
    return this.spread(wholes).map((item) => this.typed(item));
  }

  typed(item: Item): Item {
    const { value = null, field = ANY } = this.of(item) ?? {};
    if (typeof value === 'object') return item;
    const dated = (field.type === 'date' || field.type === 'datetime') && SCALARS[field.type].read(value) === value;
    return dated ? new Temporal(field.type === 'date' ? 'date' : 'dateTime', String(value)) : value;
  }

  /** The whole value that an object has under a name, in any letter case. An attribute's `@` is optional. */
  member({ members, field }: Box, name: string): Element {
    const find = (wanted: string): string | undefined =>
      members?.has(wanted) ? wanted : matchName(wanted, members?.keys() ?? []);
    const key = find(name) ?? (name.startsWith('@') ? find(name.slice(1)) : undefined);
    return (key === undefined ? undefined : members?.get(key)) ?? this.box(name, null, memberType(field, name));
  }

  /** A list of values that have their boxes already. */
  list(key: string, items: readonly Element[]): Element {
    const value = items.map((item) => this.of(item)?.value ?? null);
    return this.create({ key, value, field: ANY, inList: false, items }, []);
  }

  private create(box: Box, content: readonly (Element | string)[]): Element {
    const name = box.key.replace(
      /[^\w.\-\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]/g,
      '_',
    );
    const element = this.document.createElementNS(null, /^[^\d.-]/.test(name) ? name : `_${name}`);
    element.setAttribute(this.mark, String(this.boxes.push(box) - 1));
    for (const child of content) element.append(child);
    return element;
  }
}
