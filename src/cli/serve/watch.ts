import path from 'node:path';
import { watch } from 'chokidar';
import type { Options } from '#model/command.ts';

/** An editor's save, or a switch of branch, is many events. Longer than the 50 ms in which chokidar drops repeats. */
const DEBOUNCE_MS = 80;

/** Calls `changed` after any file of the project is saved, added or removed, one call at a time. Gives how to stop. */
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
