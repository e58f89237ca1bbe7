import { z } from 'zod';
import { columnType } from '#formats/schema.ts';
import type { StepTraits, TypedName } from '#model/mapping-steps.ts';
import { fieldFormula } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';
import { compileSnippets } from './compile.ts';
import { JAVA_NAME } from './source.ts';

const javaSchema = z.strictObject({
  output: z
    .record(z.string().regex(JAVA_NAME, 'This is no name for a Java variable.'), columnType)
    .default({})
    .describe('The fields that it adds, with their types.'),
  imports: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe('Import statements, or a list of the classes to import.'),
  helpers: z.string().optional().describe('Fields and methods. The fields keep their values from row to row.'),
  onInputRow: z.string().describe('What is done for each row. Only generateRow() gives a row.'),
  onEndOfData: z.string().optional().describe('What is done after the last row.'),
});

export interface JavaPlan extends StepTraits {
  readonly input: readonly TypedName[];
  readonly output: readonly TypedName[];
  /** Each class file in base64, by name. Absent if the project was built without a JDK. */
  readonly classes?: Readonly<Record<string, string>>;
}

/** `java`: snippets as in Informatica's Java transformation. */
export const java = defineMappingStep({
  schema: z.strictObject({ java: javaSchema.describe('Runs Java snippets on each row.') }),
  canEndFlow: true,
  compile(
    { java: { output: written, imports = '', helpers = '', onInputRow, onEndOfData = '' } },
    { site, shape, mapping },
  ): CompiledStep<JavaPlan> | undefined {
    mapping.needsJdk = true;
    if (onEndOfData) mapping.dependsOnOtherRows(site.at('java', 'onEndOfData'), 'a snippet runs after the last row');
    const output = Object.entries(written).map(([name, type]) => ({ name, type }));
    const statements = Array.isArray(imports)
      ? imports.map((name) => `import ${name.replace(/^import\s+|;$/g, '')};`).join(' ')
      : imports;
    const snippets = { imports: statements, helpers, onInputRow, onEndOfData };
    const compiled = compileSnippets(snippets, output, shape, site.at('java'), mapping.catalog.project);
    if (!compiled) return undefined;
    // A snippet can assign to its input fields too.
    const dependsOn = compiled.input.map(({ name }) => fieldFormula(name));
    const lineage = [...compiled.input, ...output].map(({ name }) => ({ name, dependsOn }));
    return { plan: { ...compiled, output, lineage, remainder: 'added' }, shape: shape.with(...output) };
  },
});
