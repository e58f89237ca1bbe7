import { fieldFormula } from '#mappings/check/keys.ts';
import { compileTarget } from '#mappings/check/target.ts';
import { columnFormulas } from '#mappings/check/target-schema.ts';
import { matchName } from '#model/names.ts';
import { compileCopy, copySchema } from './copy.ts';
import { defineTaskType } from './task-type.ts';

/** `DSS`: synchronises one file, table or query with another. */
export const dss = defineTaskType({
  schema: copySchema.extend({
    fieldMap: columnFormulas
      .optional()
      .describe("Each of the target's columns with its formula. Default: the fields by their names."),
  }),
  compile: (written, name, site, catalog) =>
    compileCopy(written, name, site, catalog, (shape, mapping) => {
      const { target: given, fieldMap } = written;
      if (fieldMap && (given.fields ?? given.exclude)) {
        return site
          .at('fieldMap')
          .reportKey('key-conflict', { key: 'fieldMap', because: 'the target already says what is written' });
      }
      const unmapped = (given.keys ?? []).filter((key) => matchName(key, Object.keys(fieldMap ?? {})) === undefined);
      const fields = fieldMap && {
        ...Object.fromEntries(unmapped.map((key) => [key, fieldFormula(key)])),
        ...fieldMap,
      };
      const target = compileTarget(
        { ...given, fields: fields ?? given.fields },
        site.at('target'),
        mapping,
        shape,
        fieldMap && site.at('fieldMap'),
      );
      return target && [{ kind: 'write', label: 'target', target }];
    }),
});
