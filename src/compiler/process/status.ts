import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import { INTEGER } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import type { Context } from './context.ts';

const HIGHEST = 599;

interface HttpStatus {
  readonly schema: z.ZodType<number | string>;
  compile(written: number | string, site: Site, context: Context): Expression;
}

/** The `status` of a `reply` or a `throw`: a number or a formula. It defaults to `usual` if unset or out of range. */
export function httpStatus(lowest: number, usual: number): HttpStatus {
  const formula = z.string().regex(/^=/, `Write a status from ${lowest} to ${HIGHEST}, or a formula.`);
  return {
    schema: z.union([z.int().min(lowest).max(HIGHEST), formula]).default(usual),
    compile(written, site, context) {
      if (typeof written === 'number') return literal(written);
      const given = context.value(written, site, { as: INTEGER, label: 'status' });
      const fits = `$type($_s) = 'number' and $_s >= ${lowest} and $_s <= ${HIGHEST}`;
      return around([given], `($_s := ${given.code}; ${fits} ? $_s : ${usual})`, INTEGER);
    },
  };
}
