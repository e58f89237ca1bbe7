import type { Field } from '#model/fields.ts';
import { fitValue } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import { holdsCredential, isCredentialName } from '../credentials.ts';
import { longForm, writtenField } from '../written.ts';

const MAX_SAMPLE_LENGTH = 200;

/** Whether an action may have test values. Samples must never be written to a real service, so it must change nothing. */
export function onlyReads(method: string): boolean {
  return ['GET', 'HEAD', 'OPTIONS'].includes(method);
}

/** An action's input. Its sample is kept if it fits, is short, and is no credential. */
export function writtenInput(name: string, field: Field, sample?: Json): unknown {
  const text = typeof sample === 'object' ? '' : String(sample ?? '');
  const isKept = text && text.length <= MAX_SAMPLE_LENGTH && !isCredentialName(name) && !holdsCredential(text);
  const fitted = isKept ? fitValue(field, sample, name) : undefined;
  return fitted?.misfits.length === 0 ? { ...longForm(field), testWith: fitted.value } : writtenField(field);
}
