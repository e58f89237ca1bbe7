import { type DateUnit, unitOf } from '#formats/values/date-format.ts';
import { DAY_MS, DEFAULT_DATE_FORMAT, MINUTE_MS } from '#model/time.ts';
import { toDigits } from '../../values.ts';
import type { Library } from '../evaluation.ts';
import type { Temporal } from '../items.ts';
import { readMask, writeMask } from './date-masks.ts';
import { addMonths, instantOf, type Moment, momentAt, readMoment, temporalOf } from './moment.ts';

/** A unit is a number of months or of milliseconds. `mask` formats that part of a date. */
type Measure = { readonly mask: string } & ({ readonly months: number } | { readonly milliseconds: number });

const MEASURES: Readonly<Record<DateUnit, Measure>> = {
  year: { mask: 'YYYY', months: 12 },
  quarter: { mask: 'Q', months: 3 },
  month: { mask: 'MM', months: 1 },
  day: { mask: 'DD', milliseconds: DAY_MS },
  hour: { mask: 'HH24', milliseconds: 60 * MINUTE_MS },
  minute: { mask: 'MI', milliseconds: MINUTE_MS },
  second: { mask: 'SS', milliseconds: 1000 },
  millisecond: { mask: 'MS', milliseconds: 1 },
  microsecond: { mask: 'US', milliseconds: 1e-3 },
  nanosecond: { mask: 'NS', milliseconds: 1e-6 },
};

const measureOf = (part: string): Measure => MEASURES[unitOf(part, undefined)];

const at = (clock: Date | number, { offset }: Moment): Temporal =>
  temporalOf('dateTime', { clock: new Date(clock), offset });
const monthsOf = (clock: Date): number => clock.getUTCFullYear() * 12 + clock.getUTCMonth();
const intoMonth = (clock: Date): number => clock.getTime() - Date.parse(`${clock.toISOString().slice(0, 7)}-01`);

function lastDay(clock: Date): Date {
  const last = new Date(clock);
  last.setUTCMonth(clock.getUTCMonth() + 1, 0);
  return last;
}

/** Whole months, plus the remaining days as a fraction of the later date's month, as in a mapping's DATE_DIFF. */
function monthsBetween(a: Date, b: Date): number {
  const share = (intoMonth(a) - intoMonth(b)) / DAY_MS / lastDay(a > b ? a : b).getUTCDate();
  // Capped, because from 31 January to 1 February the fraction would exceed one month.
  return monthsOf(a) - monthsOf(b) + Math.max(-1, Math.min(1, share));
}

/** Informatica's `date:` functions. */
export const INFORMATICA_DATES: Library = {
  'date:toChar': (moment: Moment, mask = DEFAULT_DATE_FORMAT) => writeMask(moment, mask),
  'date:toDate'(text: string, mask?: string) {
    if (text.trim() === '') return null;
    const usual = text.includes(':') ? DEFAULT_DATE_FORMAT : 'MM/DD/YYYY';
    return temporalOf(
      'dateTime',
      mask === undefined && !text.includes('/')
        ? readMoment(text)
        : readMask(text, mask ?? usual, new Date(this.now).getUTCFullYear()),
    );
  },
  'date:getDatePart': (moment: Moment, part: string) => Number(writeMask(moment, measureOf(part).mask)),
  'date:addToDate'(moment: Moment, part: string, amount: number) {
    const unit = measureOf(part);
    const { clock } = moment;
    return at(
      'months' in unit
        ? addMonths(clock, Math.trunc(amount) * unit.months)
        : clock.getTime() + amount * unit.milliseconds,
      moment,
    );
  },
  'date:dateDiff'(first: Moment, second: Moment, part: string) {
    const unit = measureOf(part);
    const { zone } = this;
    const zoned = first.offset !== undefined || second.offset !== undefined;
    if ('milliseconds' in unit && unit.milliseconds < DAY_MS && zoned) {
      return toDigits((instantOf(first, zone) - instantOf(second, zone)) / unit.milliseconds);
    }
    // Two times in the same zone are compared by wall clock, so that midnights are whole days apart.
    const reading = (moment: Moment): Date =>
      first.offset === second.offset ? moment.clock : momentAt(instantOf(moment, zone), zone).clock;
    const [a, b] = [reading(first), reading(second)];
    return toDigits(
      'months' in unit ? monthsBetween(a, b) / unit.months : (a.getTime() - b.getTime()) / unit.milliseconds,
    );
  },
  'date:lastDay': (moment: Moment) => at(lastDay(moment.clock), moment),
  'date:trunc'(moment: Moment, part = 'DD') {
    const unit = measureOf(part);
    const { clock } = moment;
    if ('milliseconds' in unit) {
      const step = Math.max(1, unit.milliseconds);
      return at(Math.floor(clock.getTime() / step) * step, moment);
    }
    return at(addMonths(new Date(clock.getTime() - intoMonth(clock)), -(clock.getUTCMonth() % unit.months)), moment);
  },
  'date:dateToMillis'(moment: Moment) {
    return instantOf(moment, this.zone);
  },
  'date:millisToDate'(instant: number) {
    return temporalOf('dateTime', momentAt(instant, this.zone));
  },
  'date:getLocalTZ'() {
    return this.settings.timezone;
  },
};
