import path from 'node:path';
import { formatProblem, type Problem } from '#loader/problems/problem.ts';
import { memoryFiles, type ProjectFileSystem } from '#loader/project-files.ts';
import { groupBy } from '#model/collections.ts';
import { Skip, type Written } from './asset.ts';
import type { Conversion } from './conversion.ts';
import { asSkip, type InventoryEntry } from './inventory.ts';
import { type ProjectFiles, projectFiles } from './project.ts';
import { pathsIn } from './yaml.ts';

/** The compiler. It is passed in, since it needs the converters of this folder for tasks of the type PCS. */
export type Compile = (options: { dir: string; host: ProjectFileSystem }) => { readonly problems: readonly Problem[] };

const ROOT = path.resolve('/imported');

/** After this many compilations, an asset that still has an error is skipped without another try. */
const MAX_REPAIR_PASSES = 12;

/** Compiles the project in memory until it has no error: each is repaired into a gap, or its asset is skipped. */
export function verifiedFiles(conversion: Conversion, project: () => Written, compile: Compile): ProjectFiles {
  const { entries } = conversion.inventory;
  for (let pass = 1; ; pass++) {
    const files = projectFiles(conversion, entries, project());
    const errors = errorsIn(files, compile);
    if (errors instanceof Skip) {
      conversion.skip(crashingAsset(conversion, project(), compile), errors);
      continue;
    }
    if (errors.length === 0) return files;
    const byFile = groupBy(errors, ({ file }) => path.resolve(file));
    const errorsOf = (name: string): Problem[] => byFile.get(path.join(ROOT, name)) ?? [];
    const flawed = entries.flatMap((entry) => {
      const own = errorsOf(entry.file);
      const all = [...own, ...[...conversion.resultOf(entry).shares].flatMap(({ file }) => errorsOf(file))];
      return all.length > 0 ? [{ entry, own, all }] : [];
    });
    if (flawed.length === 0) throw new Error(`The importer wrote this:\n${errors.map(formatProblem).join('\n')}`);
    const unrepairable = flawed.filter(
      ({ entry, own }) => pass > MAX_REPAIR_PASSES || !repair(conversion, entry, own, files[entry.file] ?? ''),
    );
    for (const { entry, all } of unrepairable) {
      const reasons = new Set(all.slice(0, 3).map(({ message }) => message));
      conversion.skip(entry, new Skip('does-not-compile', [...reasons].join(' ')));
    }
  }
}

/** Or why the compiler gave up, as on a formula that nests too deeply for its stack. */
function errorsIn(files: ProjectFiles, compile: Compile): Problem[] | Skip {
  try {
    return compile({ dir: ROOT, host: memoryFiles(ROOT, files) }).problems.filter(
      ({ severity }) => severity === 'error',
    );
  } catch (error) {
    return asSkip(error);
  }
}

/**
 * Finds the asset that crashes the compiler: of those that crash it together with their dependencies, the one with the
 * fewest.
 */
function crashingAsset(conversion: Conversion, project: Written, compile: Compile): InventoryEntry {
  const closures = conversion.inventory.entries.map((entry) => {
    const needed = new Set([entry]);
    for (const each of needed) for (const used of conversion.resultOf(each).uses) needed.add(used);
    return { entry, needed };
  });
  const found = closures
    .filter(({ entry }) => conversion.resultOf(entry).converted)
    .sort((a, b) => a.needed.size - b.needed.size)
    .find(({ needed }) => errorsIn(projectFiles(conversion, needed, project), compile) instanceof Skip);
  if (!found) throw new Error('The compiler fails on the imported project, but on none of its parts.');
  return found.entry;
}

function repair(conversion: Conversion, entry: InventoryEntry, errors: readonly Problem[], text: string): boolean {
  const { converted } = conversion.resultOf(entry);
  const pathAt = pathsIn(text);
  // In reverse order, so that changing a list leaves the paths of the other errors valid.
  const repaired = errors
    .toReversed()
    .filter(({ line, column, code, message }) => converted?.repair?.({ path: pathAt(line, column), code, message }));
  return repaired.length > 0;
}
