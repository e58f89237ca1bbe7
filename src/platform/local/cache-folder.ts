import os from 'node:os';
import path from 'node:path';

/** Where what is slow to make or fetch is kept between commands. It may be deleted at any time. */
export function cacheFolder(): string {
  return path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'stepgate');
}
