import { type FileStoreSpec, supports } from './connection.ts';
import type { FileTrigger, Manifest, Process } from './manifest.ts';

/** The event that a schedule sends to `watch-files`, to list one connection. */
export interface PollEvent {
  readonly poll: string;
}

/** S3's "Object Created" event, which an EventBridge rule on the default bus sends to `watch-files`. */
export interface ObjectCreatedEvent {
  readonly detail: { readonly bucket: { readonly name: string }; readonly object: { readonly key: string } };
}

export type WatchEvent = PollEvent | ObjectCreatedEvent;

/** S3 sends events, so its poll only finds files that arrived before the deploy or while events were off. */
export function pollMinutes(connection: FileStoreSpec): number {
  return supports(connection, 'bucket') ? 15 : 1;
}

/**
 * How long a file's size and time must stay the same before it counts as complete. The default outlasts the stalls of
 * a slow upload. A marker needs less, since the sender has said that the file is complete.
 */
export function settleSeconds(trigger: Pick<FileTrigger, 'settleSeconds' | 'marker'>): number {
  return trigger.settleSeconds ?? (trigger.marker === undefined ? 30 : 5);
}

export interface Watch {
  readonly connection: FileStoreSpec;
  readonly watchers: readonly { readonly process: Process; readonly triggers: readonly FileTrigger[] }[];
}

/** The connections that file triggers name, each with the processes that wait for its files. */
export function watchesOf({ connections, processes }: Pick<Manifest, 'connections' | 'processes'>): Watch[] {
  return Object.values(connections).flatMap((connection) => {
    const watchers = Object.values(processes).flatMap((process) => {
      const triggers = process.triggers.filter(
        (each): each is FileTrigger => each.kind === 'file' && each.connection === connection.name,
      );
      return triggers.length > 0 ? [{ process, triggers }] : [];
    });
    return watchers.length > 0 && supports(connection, 'files') ? [{ connection, watchers }] : [];
  });
}
