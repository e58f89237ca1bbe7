import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';

/** With the host's name, since containers may share the temporary folder and not their process ids. */
const PREFIX = `stepgate-task-${os.hostname()}-`;

/** A new folder for a task's files. First it removes those of killed tasks, which Lambda too keeps for the next call. */
export async function makeTaskFolder(): Promise<string> {
  const root = os.tmpdir();
  const names = (await fs.readdir(root)).filter((name) => name.startsWith(PREFIX));
  await Promise.allSettled(
    names.map(async (name) => {
      const [folder, pid] = [path.join(root, name), /^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1]];
      if (pid && (await isOrphaned(folder, Number(pid)))) await fs.rm(folder, { recursive: true, force: true });
    }),
  );
  return fs.mkdtemp(path.join(root, `${PREFIX}${process.pid}-`));
}

async function isOrphaned(folder: string, pid: number): Promise<boolean> {
  // A restarted Lambda may have the process id of the one that was killed.
  if (pid === process.pid) return (await fs.stat(folder)).mtimeMs < STARTED;
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

const STARTED = Date.now() - process.uptime() * 1000;
