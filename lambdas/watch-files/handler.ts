import { z } from 'zod';
import { type FilesPlatform, fileOpener } from '#connections/files/open.ts';
import { supports } from '#model/connection.ts';
import { type Watch, type WatchEvent, watchesOf } from '#model/file-triggers.ts';
import { isFault } from '#platform/files/paths.ts';
import { matcher, matching } from '#platform/files/wildcards.ts';
import type { FileStore } from '#platform/storage.ts';
import type { RunPlatform } from '#runs/run.ts';
import { FileTracker, isMarker, type TrackedFile } from './file-tracker.ts';
import { checkMovedFiles } from './late-growth.ts';

const watchEvent: z.ZodType<WatchEvent> = z.union([
  z.object({ poll: z.string() }),
  z.object({ detail: z.object({ bucket: z.object({ name: z.string() }), object: z.object({ key: z.string() }) }) }),
]);

/** Starts one run for each complete file that a file trigger matches. Its errors can be retried. */
export function createHandler(platform: FilesPlatform & RunPlatform): (event: unknown) => Promise<void> {
  const open = fileOpener(platform);
  const watches = watchesOf(platform.manifest);

  async function poll(watch: Watch): Promise<void> {
    const { connection, watchers } = watch;
    const store = await open(connection.name, '');
    const failures: unknown[] = [];
    for (const { process, triggers } of watchers) {
      const tracker = new FileTracker(platform, process, connection.name, store);
      const known = await tracker.all();
      const seen = new Set<string>();
      for (const trigger of triggers) {
        for await (const file of matching(store, '', trigger.match)) {
          const { sort } = tracker.keyOf(file.path);
          if (seen.has(sort) || triggers.some((each) => isMarker(file.path, each))) continue;
          seen.add(sort);
          await tracker.see(file, known.get(sort), trigger).catch((error: unknown) => failures.push(error));
        }
      }
      for (const [sort, item] of known) if (!seen.has(sort)) await tracker.miss(item, triggers);
    }
    await checkMovedFiles(platform, watch, store);
    if (failures.length > 0) throw failures[0];
  }

  /** An event may be late or duplicated, so it is only a hint of which path to check. */
  async function checkPath(watch: Watch, store: FileStore, path: string): Promise<void> {
    const { connection, watchers } = watch;
    if (watchers.some(({ triggers }) => triggers.some((trigger) => isMarker(path, trigger)))) return poll(watch);
    for (const { process, triggers } of watchers) {
      const trigger = triggers.find(({ match }) => matcher(match)(path));
      if (!trigger) continue;
      const tracker = new FileTracker(platform, process, connection.name, store);
      const known = await platform.table.get<TrackedFile>(tracker.keyOf(path));
      const file = await store
        .stat(path)
        .catch((error: unknown) => (isFault(error, 'File.BadPath') ? undefined : Promise.reject(error)));
      if (file) await tracker.see(file, known, trigger);
    }
  }

  return async (given) => {
    const event = watchEvent.parse(given);
    for (const watch of watches) {
      const { connection } = watch;
      if ('poll' in event) {
        if (event.poll === connection.name) await poll(watch);
      } else if (
        supports(connection, 'bucket') &&
        (connection.bucket ?? platform.storage.bucket) === event.detail.bucket.name
      ) {
        for (const key of decodingsOf(event.detail.object.key)) {
          if (key.startsWith(connection.prefix))
            await checkPath(watch, platform.storage.files(connection), key.slice(connection.prefix.length));
        }
      }
    }
  };
}

/** S3's notifications form-encode a key. An event may or may not, so both are tried. */
function decodingsOf(key: string): Set<string> {
  return new Set([key, new URLSearchParams(`key=${key.replaceAll('&', '%26')}`).get('key') ?? key]);
}
