import { z } from 'zod';
import { value } from '#loader/schemas.ts';
import { TEXT } from '#model/fields.ts';
import { holdsSecret, REDACTED, SEALED } from '#model/secret-fields.ts';
import { around, type Expression, literal, record } from '#xquery/check/expression.ts';
import { catchable } from '../process/catchable.ts';
import { codesOf, raise } from '../process/raise.ts';
import { httpStatus } from '../process/status.ts';
import { defineStep } from './step.ts';

const STATUS = httpStatus(400, 500);

const fault = z.strictObject({
  code: z
    .string()
    .min(1)
    .max(200)
    .regex(/^(?!States\.|\*$)/, 'Step Functions keeps this code for itself.')
    .describe('What `catch` matches and the caller sees.'),
  reason: z.string().optional().describe('A sentence for the caller.'),
  detail: value.optional().describe('Any value, for `catch` and the history. The caller does not see it.'),
  status: STATUS.schema.describe("The HTTP status of the caller's answer."),
});

/** `throw`: raises a fault of the user's own. */
export const throwFault = defineStep({
  schema: z.object({ throw: fault.describe('Raises a fault.') }),
  label: (keys) => (/^[\w. -]+$/.test(keys.throw.code) ? `Throw ${keys.throw.code}` : 'Throw'),
  givesUp: true,
  lower(step, context) {
    const { code, reason = code, detail = null, status } = step.keys.throw;
    const site = step.site.at('throw');
    const text = (written: string, key: string, unset: string): Expression => {
      const given = redacted(context.value(written, site.at(key), { as: TEXT, label: key }));
      return given.constant ? given : around([given], `($_t := ${given.code}; $_t ? $_t : "${unset}")`, TEXT);
    };
    const members = {
      code: text(code, 'code', 'Fault'),
      reason: text(reason, 'reason' in step.keys.throw ? 'reason' : 'code', ''),
      detail: redacted(context.value(detail, site.at('detail'))),
      status: STATUS.compile(status, site.at('status'), context),
      step: literal(context.stepName),
    };
    const thrown = record(members);
    raise(thrown.fallible ? catchable(thrown, context) : thrown, context, codesOf(thrown));
  },
});

/** A fault is shown to callers and in logs, so it holds no secret, not even sealed. */
function redacted(value: Expression): Expression {
  if (!holdsSecret(value.type)) return value;
  const json = `$replace($string({"value": ${value.code}}), /${SEALED.source}/, "${REDACTED}")`;
  return around([value], `($parse(${json}).value)`, { type: value.type.type });
}
