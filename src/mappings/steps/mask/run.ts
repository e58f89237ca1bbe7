import { randomBytes } from 'node:crypto';
import { convert } from '#expressions/convert.ts';
import { around, literal, quoteText, type SqlValue } from '#expressions/value.ts';
import { isTemporal, TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { keptKey } from '#platform/table.ts';
import { failing } from '../../engine/compute.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { fieldValue } from '../../engine/rows.ts';
import type { RunStep, Work } from '../../task/work.ts';
import type { MaskPlan, MaskRule } from './check.ts';
import { maskers } from './rules.ts';

export const run: RunStep<MaskPlan> = async ({ rules }, rows, work) => {
  const masked = maskers(await maskingKey(work));
  const formulas = new FormulaBatch(work, rows);
  for (const [name, rule] of Object.entries(rules)) {
    const field = formulas.field(name);
    if (rule === 'null') {
      formulas.set(name, literal(null, field.type));
      continue;
    }
    if (rule !== 'hash' && isTemporal(field.type) !== (rule === 'date') && field.type.kind !== 'text') {
      throw new FaultError(
        'Input.Invalid',
        `The rule "${rule}" cannot mask ${name}, which is of the type ${field.type.kind}.`,
      );
    }
    const text = convert(fieldValue(field), TEXT);
    const result = formulas.stage(around([text], TEXT, `${work.duck.define(masked[rule])}(${text.sql})`));
    formulas.set(name, convert(requireMasked(result, text, name, rule), rule === 'hash' ? TEXT : field.type));
  }
  return formulas.finish();
};

/** A value that the rule cannot parse must not pass through unmasked, nor appear in the fault. */
function requireMasked(result: SqlValue, original: SqlValue, name: string, rule: MaskRule): SqlValue {
  const unread = `${result.sql} IS NULL AND ${original.sql} IS NOT NULL`;
  const reason = quoteText(`${name} is no ${rule} that can be masked. Declare its type under "fields"`);
  return failing(unread, reason, result);
}

interface StoredKey {
  readonly format: 1;
  readonly key: string;
}

/** No definition can have this name. */
const TABLE_KEY = keptKey('$masking', 'key');

/**
 * The mapping's `maskKey`, or else the one that all the environment's tasks share, made when it is first needed.
 * A fixed default would let anyone who has Stepgate undo the masking.
 */
async function maskingKey({ mapping, platform: { secrets, table } }: Work): Promise<string> {
  if (mapping.maskKey) return secrets.read(mapping.maskKey);
  for (;;) {
    const item = await table.get<StoredKey>(TABLE_KEY);
    if (item) return item.value.key;
    await table.put<StoredKey>(TABLE_KEY, { format: 1, key: randomBytes(32).toString('base64') }, { ifVersion: 0 });
  }
}
