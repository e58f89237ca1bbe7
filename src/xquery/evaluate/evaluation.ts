import { Document, Node } from 'slimdom';
import { messageOf } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { convertValue } from '../syntax/convert.ts';
import type { ParameterKind } from '../syntax/functions.ts';
import { TOO_LONG, textOf } from '../values.ts';
import { Boxes } from './boxes.ts';
import { failure, type Item, refuseLongText } from './items.ts';
import { readMoment, readTime, type Zone, zoneNamed } from './library/moment.ts';
import type { Pictures } from './library/pictures.ts';
import type { FormulaSettings } from './portable.ts';
import type { TextOrderCheck } from './text-order.ts';
import { toJson } from './to-json.ts';

/** What a function of the library gives: an item, a sequence, or null for nothing. */
export type Returned = Exclude<Item, unknown[]> | readonly Item[] | null;

/**
 * Functions by name. Arguments are converted as the signature says, and the call is skipped if a number or a date is
 * unset.
 */
export type Library = Readonly<Record<string, (this: Evaluation, ...args: never[]) => Returned>>;

/** The state of one evaluation of a formula, with its conversions of sequences. */
export class Evaluation {
  readonly boxes = new Boxes();
  /** The last error thrown by one of our functions. fontoxpath passes on only its message. */
  thrown: unknown;
  private knownZone?: Zone;

  constructor(
    readonly settings: FormulaSettings,
    /** In milliseconds since 1970. */
    readonly now: number,
    readonly pictures: Pictures,
    /** Present if the formula orders values of no declared type. */
    readonly textOrder?: TextOrderCheck,
  ) {}

  /** The project's time zone. */
  get zone(): Zone {
    this.knownZone ??= zoneNamed(this.settings.timezone);
    return this.knownZone;
  }

  argument(parameter: ParameterKind, items: readonly Item[]): unknown {
    if (parameter === 'items') return items;
    if (parameter === 'whole') return this.json(items);
    if (parameter === 'values' || parameter === 'number' || parameter === 'truth') return this[parameter](items);
    const text = this.text(items);
    if (parameter === 'text') return text;
    return text.trim() === '' ? null : (parameter === 'time' ? readTime : readMoment)(text);
  }

  json(items: readonly Item[]): Json {
    return toJson(items, this.boxes);
  }

  /** Like `textOf`. For XML, the text content. */
  text(items: readonly Item[]): string {
    const texts = items.map((item) => {
      if (typeof item === 'number') return textOf(item);
      return item instanceof Node && !this.boxes.of(item) ? textIn(item) : textOf(this.json([item]));
    });
    refuseLongText(texts.reduce((length, text) => length + text.length, 0));
    return texts.join(' ');
  }

  /** The effective boolean value. Several items are true, and a box counts as its value. */
  truth(items: readonly Item[]): boolean {
    const [first = false] = items;
    if (items.length > 1 || typeof first !== 'object') return items.length > 1 || Boolean(first);
    const box = this.boxes.of(first);
    return !box || box.members !== undefined || this.truth(this.boxes.open([first]));
  }

  /** Typed values, with lists flattened at any depth. Objects are unchanged. */
  values(items: readonly Item[]): Item[] {
    return items.flatMap((item): Item[] => {
      if (Array.isArray(item)) return this.values(item.filter((member) => member !== null));
      if (!(item instanceof Node)) return [item];
      const box = this.boxes.of(item);
      if (!box) return [textIn(item)];
      return box.members ? [item] : this.values(this.boxes.open([item]));
    });
  }

  /** One number, or null if it is unset or blank. */
  number(items: readonly Item[]): number | null {
    const number = this.decimal(items);
    if (typeof number !== 'string') return number;
    throw failure('FOAR0002', number + TOO_LONG.text);
  }

  /** Like `number`, but a number that is too long for a double is returned as text. */
  decimal(items: readonly Item[]): number | string | null {
    const [first] = items;
    if (typeof first === 'number' && items.length === 1) return first;
    try {
      return convertValue(this.json(this.values(items)), { type: 'number' }, 'The value') as number | string | null;
    } catch (error) {
      throw failure('FORG0001', messageOf(error));
    }
  }
}

function textIn(node: Node): string {
  return (node instanceof Document ? node.documentElement : node)?.textContent ?? '';
}
