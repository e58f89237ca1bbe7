import { toFault } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { LocalHost } from '../local/host.ts';
import { FUNCTION_OF, type Invoke } from './trial.ts';

export function invokeLocal(host: LocalHost): Invoke {
  return (spec, payload) =>
    host.invoke(FUNCTION_OF[spec.type], payload).then(
      (output) => ({ status: 'ok', output: output as Json }),
      ({ name, message }: Error) => ({ status: 'failed', fault: toFault({ error: name, cause: message }) }),
    );
}
