import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { CommandError } from '#model/command.ts';
import { toFault } from '#model/fault.ts';
import type { Manifest } from '#model/manifest.ts';
import { functionId, functionName } from '#model/resources.ts';
import { unlessMissing } from '../deployed/account.ts';
import type { Invoke } from './check.ts';

/** Through the deployed functions, so that their network, role and secrets are what is tried. */
export function invokeDeployed({ prefix, uses, environment }: Manifest): Invoke {
  // An action that writes must not be sent twice.
  const client = new LambdaClient({ region: environment.region, maxAttempts: 1 });
  return async (spec, payload) => {
    const id = [spec.private, true]
      .map((isPrivate) => functionId(spec.function, isPrivate))
      .find((each) => uses[each]?.some(({ connection }) => connection === spec.name));
    if (!id) return { status: 'skipped', reason: 'No call step uses it, so no deployed function can try it.' };

    const FunctionName = functionName(prefix, id);
    const invoked = await client
      .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(payload) }))
      .catch(unlessMissing);
    if (!invoked) {
      throw new CommandError(
        `There is no function ${FunctionName} yet. Run: stepgate deploy --env ${environment.name}`,
      );
    }
    const { FunctionError, Payload } = invoked;
    const text = Payload?.transformToString() || 'null';
    if (!FunctionError) return { status: 'ok', output: JSON.parse(text) };
    return { status: 'failed', fault: toFault({ error: JSON.parse(text).errorType, cause: text }) };
  };
}
