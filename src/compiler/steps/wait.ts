import { z } from 'zod';
import { duration, value } from '#loader/schemas.ts';
import { type Field, TEXT } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import type { Context } from '../process/context.ts';
import { pause } from '../process/pause.ts';
import { defineStep } from './step.ts';

const NUMBER: Field = { type: 'number' };

/** `wait`: pauses the run for a duration, or until a moment. */
export const wait = defineStep({
  schema: z.object({
    wait: z
      .union([
        duration,
        z.strictObject({ until: z.string().describe('A datetime. One in the past does not wait.') }),
        z.strictObject({ seconds: value.describe('A computed number of seconds.') }),
      ])
      .describe('Pauses the run: for a duration such as 10m, or `until` a moment.'),
  }),
  label: () => 'Wait',
  lower({ keys, site }, context) {
    if (typeof keys.wait === 'number') return pause(literal(keys.wait), context);
    if ('seconds' in keys.wait) {
      const seconds = context.value(keys.wait.seconds, site.at('wait', 'seconds'), { as: NUMBER, label: 'seconds' });
      return pause(wholeSeconds(seconds), context);
    }
    const until = context.value(keys.wait.until, site.at('wait', 'until'), {
      as: { type: 'datetime' },
      label: 'until',
    });
    const moment = withOffset(until, context);
    const left = `(($toMillis(${moment.code}) - $millis()) / 1000)`;
    pause(wholeSeconds(around([moment], left, NUMBER, { fallible: true, volatile: true })), context);
  },
});

function wholeSeconds(seconds: Expression): Expression {
  return around([seconds], `$max([0, $ceil(${seconds.code})])`, { type: 'integer' }, { fallible: true });
}

/** A time without an offset is in the project's time zone, which only the `evaluate` function knows. */
function withOffset(moment: Expression, context: Context): Expression {
  if (context.catalog.project.timezone !== 'UTC') {
    return context.formulaOver('string(adjust-dateTime-to-timezone(xs:dateTime($moment)))', { moment });
  }
  return around([moment], `($_m := ${moment.code}; $contains($_m, /(Z|[+-]\\d\\d:\\d\\d)$/) ? $_m : $_m & 'Z')`, TEXT);
}
