import type { Written } from './asset.ts';
import type { Conversion } from './conversion.ts';
import type { InventoryEntry } from './inventory.ts';
import { toYaml } from './yaml.ts';

export const PROJECT_FILE = 'project.yaml';

/** By their path from the output folder. */
export type ProjectFiles = Record<string, string>;

/** The files that these assets have, as they stand. */
export function projectFiles(
  conversion: Conversion,
  entries: Iterable<InventoryEntry>,
  project: Written,
): ProjectFiles {
  const files: ProjectFiles = { [PROJECT_FILE]: toYaml([project]) };
  for (const entry of entries) {
    const { converted, notes, shares } = conversion.resultOf(entry);
    if (!converted?.definitions.length) continue;
    const gaps = notes.filter(({ gap }) => gap).map(({ text }) => `TODO: ${text}`);
    files[entry.file] = toYaml(converted.definitions, gaps);
    for (const { file, definition } of shares) files[file] ??= toYaml([definition]);
  }
  return files;
}
