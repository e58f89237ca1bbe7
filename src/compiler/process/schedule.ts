import { Cron, CronPattern } from 'croner';
import { z } from 'zod';

const DAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
const HOW = 'Write five fields (minute hour day month weekday), such as 0 6 * * MON-FRI, or: every 15 minutes';

/** Converts Unix cron or `every 15 minutes` to the equivalent EventBridge Scheduler expression. */
export const schedule = z.string().transform((written, context) => {
  const translated = translate(written.trim());
  if (typeof translated === 'string') return translated;
  context.issues.push({ code: 'custom', message: translated.error, input: written });
  return z.NEVER;
});

function translate(written: string): string | { error: string } {
  const [, count = '1', unit] = /^every\s+(?:([1-9]\d{0,4})\s*)?(minute|hour|day)s?$/i.exec(written) ?? [];
  if (unit) return `rate(${count} ${unit.toLowerCase()}${count === '1' ? '' : 's'})`;

  const fields = written.toUpperCase().split(/\s+/);
  const lastDay = fields[2] === 'L';
  const plain = /^([\d*,/-]|SUN|MON|TUE|WED|THU|FRI|SAT|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)+$/;
  if (fields.length !== 5 || !fields.every((field, index) => plain.test(field) || (index === 2 && lastDay)))
    return { error: HOW };
  let pattern: CronPattern;
  try {
    pattern = new CronPattern(written, undefined, { sloppyRanges: true });
  } catch {
    return { error: `A field of this schedule is out of range. ${HOW}` };
  }
  const day = lastDay ? 'L' : cronField(pattern.day, 1);
  const weekday = cronField(pattern.dayOfWeek.slice(0, 7), 0, DAYS);
  if (fields[2] !== '*' && fields[4] !== '*') {
    return { error: 'AWS cannot go by both the day of the month and the weekday. Write two schedules.' };
  }
  if (!new Cron(written, { sloppyRanges: true }).nextRun()) return { error: 'There is no such day.' };
  const days = weekday === '*' ? [day, '?'] : ['?', weekday];
  return `cron(${[cronField(pattern.minute, 0), cronField(pattern.hour, 0), days[0], cronField(pattern.month, 1), days[1]].join(' ')} *)`;
}

/**
 * A field from its flags, in the forms on which Unix and AWS agree. Weekdays go by name, since AWS counts Sunday as 1.
 */
function cronField(flags: readonly number[], first: number, names?: readonly string[]): string {
  const chosen = flags.flatMap((flag, index) => (flag ? [index] : []));
  if (chosen.length === flags.length) return '*';
  const name = (index: number): string => names?.[index] ?? String(index + first);
  const [start = 0, second = 0] = chosen;
  const step = second - start;
  const even = chosen.length > 2 && chosen.every((index, place) => index === start + place * step);
  if (even && !names && step > 1 && start + chosen.length * step >= flags.length) return `${name(start)}/${step}`;
  const runs = chosen.filter((index) => !flags[index - 1]).map((from) => [from, [...flags, 0].indexOf(0, from) - 1]);
  return runs.map(([from = 0, to = 0]) => (from === to ? name(from) : `${name(from)}-${name(to)}`)).join(',');
}
