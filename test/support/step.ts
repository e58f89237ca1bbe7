import { toFault } from '#model/fault.ts';

/** Calls a step's function as a machine does, with `leftMs` of its Lambda's time. A failure is thrown as its fault. */
export function callStep(handler, payload, leftMs = 900_000) {
  return handler(payload, { getRemainingTimeInMillis: () => leftMs }).catch((error) => {
    throw toFault({ error: error.name, cause: error.message });
  });
}
