import { compileTarget } from '#mappings/check/target.ts';
import { compileRules, maskRules } from '#mappings/steps/mask/check.ts';
import { compileCopy, copySchema } from './copy.ts';
import { defineTaskType } from './task-type.ts';

/** `DMASK`: copies with masking. */
export const dmask = defineTaskType({
  schema: copySchema.extend({
    rules: maskRules
      .refine((rules) => Object.keys(rules).length > 0, 'Name at least one field.')
      .describe('Each field to mask, with its rule.'),
  }),
  compile: (written, name, site, catalog) =>
    compileCopy(written, name, site, catalog, (shape, mapping) => {
      const masked = compileRules(written.rules, site.at('rules'), shape);
      const target = compileTarget(written.target, site.at('target'), mapping, masked?.shape ?? shape);
      if (!masked || !target) return undefined;
      return [
        { kind: 'mask', label: 'rules', ...masked.plan },
        { kind: 'write', label: 'target', target },
      ];
    }),
});
