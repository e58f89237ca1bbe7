import path from 'node:path';
import { watch } from 'chokidar';
import type { Options } from '#model/command.ts';

/** Saving a file or switching branches causes many events. This exceeds the 50 ms in which chokidar drops repeats. */
const DEBOUNCE_MS = 80;

/** Calls `changed` after any project file is saved, added or removed, one call at a time. Returns a stop function. */
export async function watchProject(
  { project, data }: Pick<Options, 'project' | 'data'>,
  changed: () => Promise<void>,
  failed: (error: unknown) => void,
): Promise<() => Promise<void>> {
  const ignored = (file: string): boolean =>
    file !== project && (file === data || /^(\.|node_modules$)/.test(path.basename(file)));
  let timer: NodeJS.Timeout | undefined;
  let latest = Promise.resolve();
  const watcher = watch(project, { ignored, ignoreInitial: true })
    .on('error', failed)
    .on('all', () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        latest = latest.then(changed).catch(failed);
      }, DEBOUNCE_MS);
    });
  await new Promise<void>((resolve) => watcher.once('ready', resolve));
  return async () => {
    clearTimeout(timer);
    await Promise.all([watcher.close(), latest]);
  };
}
