import { FaultError } from '#model/fault.ts';

/** For a promise's `catch`: rethrows a fault with the connection and the action before its reason. */
export function prefixFault(connection: string, action = '$check'): (error: unknown) => never {
  const where = action.startsWith('$') ? connection : `${connection}.${action}`;
  return (error) => {
    if (!(error instanceof FaultError)) throw error;
    throw FaultError.of({ ...error.fault, reason: `${where}: ${error.fault.reason}` });
  };
}
