import { BIGINT, BOOLEAN, INTEGER } from '#model/column-types.ts';
import { DEFAULT_GROUP } from '#model/mapping-steps.ts';
import type { FlowNode, Order, Written } from '../dataflow.ts';
import { call } from '../port-types.ts';
import { reference } from '../rows.ts';
import type { NodeConversion } from '../visit.ts';

export const STRATEGIES = ['DD_INSERT', 'DD_UPDATE', 'DD_DELETE', 'DD_REJECT'];

export function filter({ condition }: FlowNode<'filter'>, visit: NodeConversion): void {
  if (!/^\s*(true)?\s*$/i.test(condition))
    visit.step({ filter: visit.translate(condition, '', { as: BOOLEAN }).formula });
}

export function router({ groups }: FlowNode<'router'>, visit: NodeConversion): void {
  const routes = Object.entries(groups).map(([group, condition]) => [
    group.toLowerCase() === DEFAULT_GROUP ? `${group}_` : group,
    visit.translate(condition.trim() || 'TRUE', group, { as: BOOLEAN }).formula,
  ]);
  visit.step({ route: Object.fromEntries(routes) });
}

/** What `from` calls a router's group after the dot. */
export function groupName({ groups }: FlowNode<'router'>, group = ''): string {
  if (!Object.hasOwn(groups, group)) return DEFAULT_GROUP;
  return group.toLowerCase() === DEFAULT_GROUP ? `${group}_` : group;
}

export function sorter({ keys, distinct, ignoresCase, nullsLow }: FlowNode<'sorter'>, visit: NodeConversion): void {
  const capitals: Written = {};
  const compared = (port: string): string => {
    const { name, type } = visit.field(port);
    if (!ignoresCase || type.kind !== 'text') return name;
    const key = visit.names.take(`${name}_upper`);
    capitals[key] = call('UPPER', reference(name));
    return key;
  };
  const others = distinct
    ? [...visit.ports.keys()].filter((port) => !keys.some((key) => key.port.toLowerCase() === port))
    : [];
  const all = [...keys, ...others.map((port) => ({ port, descending: false }))].map((key) => ({
    ...key,
    port: compared(key.port),
  }));
  visit.derive(capitals, 'keys');
  if (distinct)
    visit.step(
      { distinct: all.length > 0 && !visit.rows.open ? [...new Set(all.map(({ port }) => port))] : true },
      'distinct',
    );
  if (all.length > 0) visit.step({ sort: all.map((key) => sortKey(key, nullsLow)) });
}

/** By default, Informatica sorts NULL as the highest value. */
function sortKey({ port, descending }: Order, nullsLow: boolean): string {
  return `${port}${descending ? ' desc' : ''}${descending === nullsLow ? '' : ' nulls first'}`;
}

export function rank({ by, order, top, as }: FlowNode<'rank'>, visit: NodeConversion): void {
  const groups = by.map((port) => visit.field(port).name);
  const key = `${visit.field(order.port).name}${order.descending ? ' desc' : ''}`;
  visit.step({
    rank: {
      by: groups.length > 0 ? groups : undefined,
      order: key,
      top,
      as: visit.define({ name: as, type: BIGINT }).name,
    },
  });
}

/** A constant strategy needs no step: it becomes the target's `mode`. */
export function strategy({ name, formula, forwardsRejected }: FlowNode<'strategy'>, visit: NodeConversion): void {
  const written = formula.replace(/--.*/g, '').trim().toUpperCase() || '0';
  const fixed = STRATEGIES.find((each, code) => written === each || written === `${code}`);
  let flag = fixed;
  if (!flag) {
    const field = visit.names.take(name);
    visit.derive({ [field]: visit.translate(formula, '', { as: INTEGER }).formula });
    flag = reference(field);
  }
  const rejects = /DD_REJECT|\b3\b/.test(written);
  const named = ['insert', 'update', 'delete'].filter((each) => written.includes(`DD_${each.toUpperCase()}`));
  const strategies = named.length > 0 ? named : ['insert', 'update', 'delete'];
  visit.rows = { ...visit.rows, strategy: flag, strategies: rejects ? [...strategies, 'reject'] : strategies };
  if (!forwardsRejected) dropRejected(visit);
}

/** Leaves out the rows that an update strategy has rejected, if there may be any. */
export function dropRejected(visit: NodeConversion): void {
  const { strategy: flag, strategies = [] } = visit.rows;
  if (!flag || !strategies.includes('reject')) return;
  visit.step({ filter: `ISNULL(${flag}) OR ${flag} <> DD_REJECT` }, 'accepted');
  visit.rows = { ...visit.rows, strategies: strategies.filter((each) => each !== 'reject') };
}
