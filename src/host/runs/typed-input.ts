import { CommandError } from '#model/command.ts';
import type { Json, JsonObject } from '#model/json.ts';

/** The `field=value` words of a command line. A field that is repeated is a list. */
export function typedInput(pairs: readonly string[]): JsonObject {
  const fields = new Map<string, Json>();
  for (const pair of pairs) {
    const [, field, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (field === undefined) {
      throw new CommandError(
        `"${pair}" is not field=value. Put no spaces around "=", and quote a value that has any.`,
        2,
      );
    }
    const earlier = fields.get(field);
    fields.set(field, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(fields);
}
