import { ambiguousOrder, otherOrders } from '#expressions/text-order.ts';
import type { Value } from '#expressions/value.ts';
import { FaultError } from '#model/fault.ts';
import type { Duck } from './duck.ts';

/**
 * Fails if the texts of an undeclared field have another order as numbers or dates. `query` gives each text as
 * `ordered`, beside the columns of the group within which it is ordered.
 */
export async function refuseAmbiguousOrder(
  duck: Duck,
  field: Value,
  query: string,
  group: readonly string[],
): Promise<void> {
  const partition = group.length > 0 ? `PARTITION BY ${group.join(', ')}` : '';
  const earlier = `(${partition} ORDER BY ordered ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)`;
  const behind = otherOrders('ordered').map((key) => `${key} <= max(${key}) OVER ${earlier}`);
  const found = await duck.query(
    `SELECT 1 FROM (SELECT DISTINCT * FROM (${query})) QUALIFY ${behind.join(' OR ')} LIMIT 1`,
  );
  if (found.length > 0) throw new FaultError('Data.Invalid', ambiguousOrder(field));
}
