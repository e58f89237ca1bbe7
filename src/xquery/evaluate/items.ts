import { Node } from 'slimdom';
import { FaultError } from '#model/fault.ts';

/** A date, a time or a duration, which fontoxpath would hand to JavaScript without its type or its time zone. */
export class Temporal {
  constructor(
    /** Its name in XML Schema: `date`, `dateTime`, `time`, `dayTimeDuration`… */
    readonly type: string,
    readonly text: string,
  ) {}
}

export type Atom = string | number | boolean | Temporal;

/** An item of a sequence. The last two are XQuery's arrays and maps. */
export type Item = Atom | Node | Member[] | { [key: string]: Member };
export type Member = Item | null;

export function isMap(item: Member): item is { [key: string]: Member } {
  return (
    typeof item === 'object' &&
    item !== null &&
    !(Array.isArray(item) || item instanceof Node || item instanceof Temporal)
  );
}

/** A failure, with the XQuery code that a `catch` in the formula can name. */
export function failure(code: string, reason: string): FaultError {
  return new FaultError('Formula.Failed', reason, { code });
}

/** Far more than a run can hold, and little enough for a function's memory. */
const MAX_TEXT_LENGTH = 16 * 1024 * 1024;
export const MAX_ITEMS = 1_000_000;

export function refuseLongText(length: number): void {
  if (length <= MAX_TEXT_LENGTH) return;
  throw new FaultError(
    'Data.TooLarge',
    `A formula made text of more than ${MAX_TEXT_LENGTH.toLocaleString('en')} characters.`,
  );
}
