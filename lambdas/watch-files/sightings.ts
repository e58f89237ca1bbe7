import { createHash, randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { SETTLE_SECONDS } from '#model/file-triggers.ts';
import type { FileTrigger, Process } from '#model/manifest.ts';
import { newRunId } from '#model/run-id.ts';
import { versionOf } from '#platform/files/unchanged.ts';
import { fixedFolderOf } from '#platform/files/wildcards.ts';
import type { FileEntry, FileStore } from '#platform/storage.ts';
import type { Item, Key, Table } from '#platform/table.ts';
import type { RunPlatform } from '#runs/run.ts';
import { startTriggered } from '#runs/start.ts';
import { noteTriggerFile } from '#runs/trigger-file.ts';

/** What a process knows of one file, for as long as the file is there. */
export interface Sighting {
  readonly format: 1;
  /** Another one means another file of the same name. */
  readonly version: string;
  /** When this version was first seen, in milliseconds since 1970. */
  readonly since: number;
  /** The key of its run, so that whoever else sees the file starts that same run. */
  readonly key: string;
  readonly started: boolean;
  /** Without it, the file's folder is taken to be its trigger's. */
  readonly path?: string;
  /** Since when its folder has been missing, if it is. */
  readonly missingSince?: number | undefined;
}

/** A folder that has been missing for this long is gone for good. */
const MISSING_MS = 30 * 86_400_000;

export function isMarker(path: string, { marker }: FileTrigger): boolean {
  return marker !== undefined && (marker.startsWith('.') ? path.endsWith(marker) : posix.basename(path) === marker);
}

/** For `.done`, the marker of `a.csv` is `a.csv.done` or `a.done`. */
function markersOf(path: string, marker: string): string[] {
  const { dir, name } = posix.parse(path);
  return marker.startsWith('.') ? [path + marker, posix.join(dir, name + marker)] : [posix.join(dir, marker)];
}

/** The files of one connection that one process has seen. */
export class Sightings {
  private readonly table: Table;
  private readonly partition: string;

  constructor(
    private readonly platform: RunPlatform,
    private readonly process: Process,
    private readonly connection: string,
    private readonly store: FileStore,
  ) {
    this.table = platform.table;
    this.partition = `files#${process.name}#${connection}`;
  }

  /** A path can be longer than a key. */
  keyOf(path: string): Key {
    return { partition: this.partition, sort: createHash('sha256').update(path).digest('base64url') };
  }

  /** By sort key. */
  async all(): Promise<Map<string, Item<Sighting> & Key>> {
    return new Map((await this.table.query<Sighting>(this.partition)).map((item) => [item.sort, item]));
  }

  /** Starts the file's one run, if it is whole. `known` was read before the file was seen. */
  async see(file: FileEntry, known: Item<Sighting> | undefined, trigger: FileTrigger): Promise<void> {
    const key = this.keyOf(file.path);
    const version = versionOf(file);
    let item = known;
    if (item?.value.version !== version) {
      const value: Sighting = {
        format: 1,
        version,
        since: Date.now(),
        key: randomUUID(),
        started: false,
        path: file.path,
      };
      const ifVersion = item?.version ?? 0;
      item = (await this.table.put(key, value, { ifVersion }))
        ? { value, version: ifVersion + 1 }
        : await this.table.get<Sighting>(key);
      if (item?.value.version !== version) return;
    }
    const { value } = item;
    if (value.missingSince) return void (await this.update(key, item, { missingSince: undefined }));
    // A store that tags its files shows them only when they are whole.
    const settleMs = (trigger.settleSeconds ?? SETTLE_SECONDS) * 1000;
    const isSettled = file.tag !== undefined || (item === known && Date.now() - value.since >= settleMs);
    if (value.started || !isSettled || !(await this.isMarked(file, trigger))) return;

    // Steps look at the file and not at a listing, which some servers give with coarser times.
    const now = await this.store.stat(file.path);
    if (now?.size !== file.size || now.tag !== file.tag) return;
    const runId = newRunId(Date.now());
    await noteTriggerFile(this.table, { runId, connection: this.connection, path: file.path, version: versionOf(now) });
    await startTriggered(this.platform, {
      runnable: this.process,
      input: { path: file.path },
      startedBy: 'file',
      key: `file:${value.key}`,
      runId,
    });
    await this.update(key, item, { started: true });
  }

  /**
   * For a file that a listing lacks. It is forgotten, so if it comes back that is a new arrival. But a folder that is
   * missing, as a share that is being mounted again, says nothing of its files.
   */
  async miss(item: Item<Sighting> & Key, triggers: readonly FileTrigger[]): Promise<void> {
    const { path, missingSince, version } = item.value;
    const folders = path === undefined ? triggers.map(({ match }) => fixedFolderOf(match)) : [posix.dirname(path)];
    const found = await Promise.all(folders.map((folder) => this.store.hasFolder?.(folder)));
    if (found.includes(false)) {
      if (!missingSince) await this.update(item, item, { missingSince: Date.now() });
      if (!missingSince || Date.now() - missingSince < MISSING_MS) return;
    }
    // The folder may have come back since the listing.
    const file = path === undefined ? undefined : await this.store.stat(path);
    if (file && versionOf(file) === version) return;
    const now = await this.table.get<Sighting>(item);
    if (now?.value.key === item.value.key) await this.table.delete(item);
  }

  /** A marker that is older than the file was left by an earlier one. */
  private async isMarked(file: FileEntry, { marker }: FileTrigger): Promise<boolean> {
    if (marker === undefined) return true;
    const markers = await Promise.all(markersOf(file.path, marker).map((path) => this.store.stat(path)));
    return markers.some((each) => each !== undefined && each.modified >= file.modified);
  }

  private update({ partition, sort }: Key, item: Item<Sighting>, change: Partial<Sighting>): Promise<boolean> {
    return this.table.put({ partition, sort }, { ...item.value, ...change }, { ifVersion: item.version });
  }
}
