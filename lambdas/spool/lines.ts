import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { RESULT_BYTES } from '#model/limits.ts';

/** The largest file that a Distributed Map reads. */
const SPOOL_BYTES = 10 * 1000 ** 3;

/** The lines `{"item":…}` that a Distributed Map reads: one for each row or, with `batch`, for each list of rows. */
export async function* spoolLines(rows: AsyncIterable<Json>, batch: number | undefined): AsyncIterable<string> {
  let pending: string[] = [];
  let [count, pendingBytes, allBytes] = [0, 0, 0];
  const line = (): string => {
    const item = batch === undefined ? pending[0] : `[${pending.join(',')}]`;
    allBytes += pendingBytes + '{"item":[]}'.length;
    [pending, pendingBytes] = [[], 0];
    if (allBytes <= SPOOL_BYTES) return `{"item":${item}}\n`;
    throw new FaultError(
      'Data.TooLarge',
      'The rows are more than the 10 GB that a loop can take. Use a mapping, or split the source.',
    );
  };
  for await (const row of rows) {
    const json = JSON.stringify(row);
    count++;
    pending.push(json);
    pendingBytes += Buffer.byteLength(json) + 1;
    if (pendingBytes > RESULT_BYTES) throw tooLarge(count, pending.length);
    if (pending.length === (batch ?? 1)) yield line();
  }
  if (pending.length > 0) yield line();
}

function tooLarge(last: number, length: number): FaultError {
  const limit = `the ${RESULT_BYTES / 1024} KB that an iteration can hold`;
  const reason =
    length === 1
      ? `Row ${last} alone is more than ${limit}, whatever "batch" is. Use a mapping.`
      : `Rows ${last - length + 1} to ${last} are more than ${limit}. Set "batch" well below ${length}.`;
  return new FaultError('Data.TooLarge', reason);
}
