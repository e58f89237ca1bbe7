import type { TaskPlatform } from '#mappings/task/work.ts';
import { FaultError } from '#model/fault.ts';

export class HostClosed extends FaultError {
  constructor() {
    super('Run.Stopped', 'The task was stopped, since its host was closed.');
  }
}

type Runner = <Result>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>) => Promise<Result>;

/**
 * Runs tasks with a signal that is also aborted when the host shuts down. The host then waits for them to roll back.
 */
export function untilClosed(platform: Pick<TaskPlatform, 'onClose'>): Runner {
  const running = new Map<AbortController, Promise<unknown>>();
  platform.onClose(async () => {
    for (const closing of running.keys()) closing.abort(new HostClosed());
    await Promise.allSettled(running.values());
  });
  return (signal, work) => {
    const closing = new AbortController();
    const ended = work(AbortSignal.any([signal, closing.signal])).finally(() => running.delete(closing));
    running.set(closing, ended);
    return ended;
  };
}
