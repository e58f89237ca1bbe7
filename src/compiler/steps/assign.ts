import { z } from 'zod';
import { value } from '#loader/schemas.ts';
import { store } from '../process/store.ts';
import { findTarget } from '../process/targets.ts';
import { defineStep } from './step.ts';

/** `assign`: sets fields in order. Each formula sees the earlier assignments. */
export const assign = defineStep({
  schema: z.object({ assign: z.record(z.string(), value).describe('Sets fields, in order.') }),
  label: () => 'Assign',
  assigns: (keys) => Object.keys(keys.assign),
  lower({ keys, site }, context) {
    for (const [name, written] of Object.entries(keys.assign)) {
      const here = site.at('assign', name);
      const target = findTarget(name, here, context, 'key');
      const assigned = context.value(written, here, { as: target?.type, label: name });
      if (target) store(target, assigned, context);
    }
  },
});
