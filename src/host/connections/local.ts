import { toFault } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { LocalHost } from '../local/host.ts';
import type { Invoke } from './trial.ts';

export function invokeLocal(host: LocalHost): Invoke {
  return (spec, payload) =>
    host.invoke(spec.function, payload).then(
      (output) => ({ status: 'ok', output: output as Json }),
      ({ name, message }: Error) => ({ status: 'failed', fault: toFault({ error: name, cause: message }) }),
    );
}
