import type { Machines } from '#platform/machines.ts';
import type { Engine } from './engine.ts';

export function localMachines(engine: Engine): Machines {
  return {
    start: (id, input) => engine.start(id, input),
    startSync: (id, input) => engine.startSync(id, input),
    redrive: (id) => engine.redrive(id),
    stop: (id, failure) => engine.stop(id, failure),
    sendTaskSuccess: (token, output) => engine.sendTaskSuccess(token, output),
    sendTaskFailure: (token, failure) => engine.sendTaskFailure(token, failure),
    describe: async (id) => engine.describe(id),
    history: async (id) => engine.history(id),
    roundFailure: async (id) => engine.roundFailure(id),
    consoleUrl: () => undefined,
  };
}
