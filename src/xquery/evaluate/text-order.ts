// As text, 9 sorts after 10. Untyped text may be sorted only if its order would be the same as numbers or dates.
import { dateParser } from '#formats/values/dates.ts';
import { numberParser } from '#formats/values/numbers.ts';
import type { ValueParser } from '#formats/values/parse.ts';
import { failure } from './items.ts';

/** Gives the sort key of a text in one notation, or NaN if it is not in that notation. */
type KeyReader = (text: string) => number;

const keyBy =
  (parse: ValueParser, toKey: (canonical: string) => number): KeyReader =>
  (text) => {
    const canonical = parse(text);
    return typeof canonical === 'string' ? toKey(canonical) : NaN;
  };

const number = (decimalSeparator: '.' | ','): KeyReader =>
  keyBy(numberParser({ kind: 'double' }, { decimalSeparator }), Number);

const date = (dateFormat: string): KeyReader =>
  keyBy(dateParser('datetime', { dateFormat }, 0), (iso) => Date.parse(/T.*[Z+-]/.test(iso) ? iso : `${iso}Z`));

function keyReaders(): KeyReader[] {
  const [withPoint, withComma] = [number('.'), number(',')];
  const amount: KeyReader = (text) => (Number.isNaN(withPoint(text)) ? withComma(text) : withPoint(text));
  const dayFirst = date('DD/MM/YYYY');
  const time: KeyReader = (text) => dayFirst(`1970-01-01 ${text}`);
  return [amount, dayFirst, date('MM/DD/YYYY'), time];
}

/** Checks the comparisons of text in a formula that orders values of no declared type. */
export class TextOrderCheck {
  private readers: KeyReader[] | undefined;
  /** A sort compares each text many times. */
  private readonly keys = new Map<string, number[]>();

  /** `undeclared` names those values. */
  constructor(private readonly undeclared: string) {}

  /** Fails if `differs` holds for the difference of the numbers, dates or times that two texts may stand for. */
  refuseIf(a: string, b: string, differs: (difference: number) => boolean): void {
    const others = this.keysOf(b);
    const differences = this.keysOf(a).map((key, index) => key - (others[index] ?? NaN));
    if (!differences.some((difference) => !Number.isNaN(difference) && differs(difference))) return;
    const cause = `The type of ${this.undeclared} is not declared, and "${a}" and "${b}" are in a different order as text than as numbers or dates.`;
    const advice =
      'Give it a type under "fields", or convert it in the formula: number(…), date:toDate(…), or string(…) to keep the order of text.';
    throw failure('XPTY0004', `${cause} ${advice}`);
  }

  private keysOf(text: string): number[] {
    this.readers ??= keyReaders();
    const keys = this.keys.get(text) ?? this.readers.map((read) => (/\d/.test(text) ? read(text.trim()) : NaN));
    this.keys.set(text, keys);
    return keys;
  }
}
