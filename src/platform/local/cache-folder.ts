import os from 'node:os';
import path from 'node:path';

/** The cache for things that are slow to build or download. It may be deleted at any time. */
export function cacheFolder(): string {
  return path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'stepgate');
}
