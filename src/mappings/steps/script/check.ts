import { createRequire } from 'node:module';
import path from 'node:path';
import type { BuildFailure } from 'esbuild';
import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import type { StepTraits, TypedName } from '#model/mapping-steps.ts';
import { ALL_FIELDS } from '#model/mapping-steps.ts';
import { lenientText } from '#model/text.ts';
import { typedFields } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const scriptSchema = z.strictObject({
  file: z.string().min(1).describe('A TypeScript module that exports onInputRow, and perhaps onEndOfData.'),
  output: typedFields.default({}).describe('The fields that it adds, with their types.'),
});

export interface ScriptPlan extends StepTraits {
  readonly file: string;
  /** The user's module, bundled as CommonJS. */
  readonly code: string;
  readonly output: readonly TypedName[];
}

/** `script`: the user's TypeScript sees each row, and makes any number of rows. */
export const script = defineMappingStep({
  schema: z.strictObject({ script: scriptSchema.describe('Runs TypeScript on each row.') }),
  canEndFlow: true,
  compile({ script: { file, output: written } }, { site, shape, mapping }): CompiledStep<ScriptPlan> | undefined {
    const here = site.at('script', 'file');
    const bytes = mapping.catalog.host.read(here.resolve(file));
    if (!bytes) return here.report('missing-file', { path: file });
    const code = bundle(lenientText(bytes), file, here);
    if (code === undefined) return undefined;
    if (/\bonEndOfData\b/.test(code)) mapping.dependsOnOtherRows(here, 'a script runs after the last row');
    const output = site
      .at('script', 'output')
      .entriesOf(written)
      .map(([name, type]) => ({ name, type }));
    const lineage = output.map(({ name }) => ({ name, dependsOn: ALL_FIELDS }) as const);
    return {
      plan: { file, code, output, lineage, uses: ALL_FIELDS, untrackedFiles: true, remainder: 'added' },
      shape: shape.with(...output),
    };
  },
});

/** The module with all that it imports, since nothing but the plan goes to AWS. */
function bundle(contents: string, file: string, site: Site): string | undefined {
  // Loaded here, so that a project with no script does not wait for it.
  const { buildSync }: typeof import('esbuild') = createRequire(import.meta.url)('esbuild');
  const resolveDir = path.dirname(site.resolve(file));
  try {
    const { outputFiles } = buildSync({
      stdin: { contents, resolveDir, sourcefile: path.basename(file), loader: 'ts' },
      absWorkingDir: resolveDir,
      bundle: true,
      write: false,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      logLevel: 'silent',
    });
    const code = outputFiles[0]?.text ?? '';
    if (/\bonInputRow\b/.test(code)) return code;
    return site.report('snippet-error', { detail: `${file} must export a function onInputRow(row, generateRow).` });
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    if (!first) throw error;
    const { text, location } = first;
    return site.report('snippet-error', {
      detail: location ? `${location.file}:${location.line}:${location.column + 1}: ${text}` : text,
    });
  }
}
