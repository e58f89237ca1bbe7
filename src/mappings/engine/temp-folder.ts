import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';

/** Includes the host name, because containers may share the temporary folder but not their process ids. */
const PREFIX = `stepgate-task-${os.hostname()}-`;

/**
 * Creates a task's temporary folder, after removing those of killed tasks, which even Lambda keeps between invocations.
 */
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
