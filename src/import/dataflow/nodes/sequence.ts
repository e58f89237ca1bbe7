import { BIGINT } from '#model/column-types.ts';
import type { FlowNode, Written } from '../dataflow.ts';
import { remark } from '../notes.ts';
import { type FlowField, reference } from '../rows.ts';
import type { NodeConversion } from '../visit.ts';

type Sequence = Pick<
  FlowNode<'sequence'>,
  'name' | 'description' | 'next' | 'step' | 'end' | 'cycleFrom' | 'restarts' | 'shared'
>;

/** Gives the rows a generator's NEXTVAL, and its CURRVAL if that is `wanted`. */
export function numberRows(generator: FlowNode<'sequence'>, visit: NodeConversion, wanted: readonly string[]): void {
  const { name, end, cycleFrom, notes } = generator;
  visit.script.note(...notes);
  if (end !== undefined && cycleFrom === undefined) {
    visit.script.note(
      remark('works-differently', `${name} ends at ${end} and does not cycle, so a row past that fails the task.`),
    );
  }
  const next = number(generator, visit, 'NEXTVAL');
  const ports = new Map([['nextval', next]]);
  if (wanted.some((port) => /^currval$/i.test(port))) {
    const current = { name: visit.names.take('CURRVAL'), type: BIGINT };
    visit.derive({ [current.name]: `${reference(next.name)} + ${generator.step}` }, 'current');
    ports.set('currval', current);
  }
  visit.rows = { ...visit.rows, ports: new Map([...visit.rows.ports, [generator.name, ports]]) };
}

/** A sequence that stands in the flow of rows. */
export function sequence(node: FlowNode<'sequence'>, visit: NodeConversion): void {
  numberRows(node, visit, visit.isUsed('CURRVAL') ? ['CURRVAL'] : []);
  for (const [port, field] of visit.rows.ports.get(node.name) ?? []) visit.ports.set(port, field);
}

export function number(generator: Sequence, visit: NodeConversion, port: string): FlowField {
  const { name, description, next, step, end, cycleFrom, restarts, shared } = generator;
  const field = visit.names.take(port);
  const add = (keys: Written): void => {
    visit.rows = { ...visit.rows, step: visit.script.add(name, keys, visit.rows, description) };
  };
  const counted = (start: number): string => {
    add({
      sequence: {
        field,
        start: start === 1 ? undefined : start,
        counter: shared ?? name.slice(-64),
        shared: shared ? true : undefined,
      },
    });
    return reference(field);
  };
  if (step === 1 && !restarts && end === undefined) counted(next);
  else {
    const count = restarts ? 'CUME(1)' : counted(1);
    const value = step === 1 && next === 1 ? count : `${next} + (${count} - 1) * ${step}`;
    add({ derive: { [field]: { formula: bounded(value, generator, cycleFrom), type: 'bigint' } } });
  }
  return { name: field, type: BIGINT };
}

function bounded(value: string, { name, next, step, end }: Sequence, cycleFrom: number | undefined): string {
  if (end === undefined) return value;
  if (cycleFrom === undefined)
    return `IIF(${value} > ${end}, ABORT('The sequence ${name} has passed its end value'), ${value})`;
  const pastEnd = (from: number): number => from + (Math.floor((end - from) / step) + 1) * step;
  return `IIF(${value} <= ${end}, ${value}, ${cycleFrom} + MOD(${value} - ${pastEnd(next)}, ${pastEnd(cycleFrom) - cycleFrom}))`;
}
