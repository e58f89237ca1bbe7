import { randomBytes } from 'node:crypto';
import { keptKey } from '#platform/table.ts';
import type { Work } from '../../task/work.ts';

interface Kept {
  readonly format: 1;
  readonly key: string;
}

/** No definition can have this name. */
const KEY = keptKey('$masking', 'key');

/**
 * The mapping's `maskKey`, or else the one that all the environment's tasks share, made when it is first needed.
 * A fixed default would let anyone who has Stepgate undo the masking.
 */
export async function maskingKey({ mapping, platform: { secrets, table } }: Work): Promise<string> {
  if (mapping.maskKey) return secrets.read(mapping.maskKey);
  for (;;) {
    const item = await table.get<Kept>(KEY);
    if (item) return item.value.key;
    await table.put<Kept>(KEY, { format: 1, key: randomBytes(32).toString('base64') }, { ifVersion: 0 });
  }
}
