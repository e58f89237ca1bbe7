import { BIGINT } from '#model/column-types.ts';
import { gap, gapIf } from '../../dataflow/notes.ts';
import { joinType, readMatches } from '../../dataflow/settings.ts';
import { computed } from './computing.ts';
import type { CloudObject } from './entry.ts';
import { fieldOf } from './field-rules.ts';
import { matchCondition } from './filters.ts';
import { type Reading, type Transformation, unsupported, withInputPorts } from './reading.ts';
import { mappedPorts } from './target.ts';

function groupedBy({ entry, binding, name, notes }: Transformation): string[] {
  const list = entry.at('groupByFieldsList');
  const names = [
    ...list.list('fields').map((field) => field.text('fieldName')),
    ...list.keys.map((key) => list.text(key)).filter((text) => /^\$\w+\$$/.test(text)),
  ];
  return names.flatMap((field) => binding.filled(field, name, notes).split(/[;,]/));
}

export function aggregator(it: Transformation): Reading {
  const fields = computed(it);
  return withInputPorts(
    it,
    { kind: 'aggregator', by: groupedBy(it), fields },
    fields.filter(({ variable }) => !variable),
  );
}

export function joiner(it: Transformation): Reading {
  const { entry, groups, binding, name, notes } = it;
  const [detail, master] = [/detail/i, /master/i].map((role) => groups.find((group) => role.test(group.name)));
  const written =
    matchCondition(entry.list('joinConditions')) || binding.filled(entry.text('advancedJoinCondition'), name, notes);
  const on = readMatches(written, master?.ports.map((port) => port.name) ?? []);
  if (!on || !detail || !master)
    return unsupported(it, gap('unsupported-transformation', `The condition of ${name} cannot be read: ${written}`));
  const ignoresCase = entry.property('Case Sensitive String Comparison') === 'false';
  return {
    body: { kind: 'joiner', inputs: [detail, master], on, type: joinType(entry.text('joinType')), ignoresCase },
    fields: [...master.ports, ...detail.ports],
  };
}

export function sorter(it: Transformation): Reading {
  const { entry, name, notes } = it;
  const keys = entry
    .list('sortEntries')
    .map((key) => ({ port: key.text('fieldName'), descending: key.text('ascending') === 'false' }));
  notes.push(...gapIf(entry.text('advancedSort'), 'design-parameter', `${name} leaves its order to the task.`));
  return withInputPorts(it, {
    kind: 'sorter',
    keys,
    distinct: entry.property('Distinct') === 'true',
    ignoresCase: entry.property('Case Sensitive') === 'false',
    nullsLow: entry.property('Null Treated Low') === 'true',
  });
}

export function rank(it: Transformation): Reading {
  const { entry, binding, name, notes } = it;
  const top = Number(binding.filled(entry.text('numOfRows'), name, notes));
  if (!top)
    return unsupported(it, gap('unsupported-transformation', `${name} keeps as many rows as a parameter says.`));
  const order = { port: entry.text('rankField'), descending: entry.text('isTop') !== 'false' };
  return withInputPorts(it, { kind: 'rank', by: groupedBy(it), order, top, as: 'RANKINDEX' }, [
    { name: 'RANKINDEX', type: BIGINT, datatype: 'integer' },
  ]);
}

export function union({ entry, groups }: Transformation): Reading {
  const outputs = entry.list('fields').map(fieldOf);
  const inputs = groups
    .filter(({ links }) => links?.length)
    .map((group) => {
      const mapped =
        entry
          .list('inputGroups')
          .find((each) => each.name === group.name)
          ?.at('fieldMapping')
          .list('fields') ?? [];
      const ports = outputs.map((output) => {
        const from =
          mapped.length > 0 ? mapped.find((each) => each.at('txField').name === output.name)?.name : output.name;
        return { ...output, from: group.ports.find((port) => port.name.toLowerCase() === from?.toLowerCase())?.from };
      });
      return { ...group, ports };
    });
  return { body: { kind: 'union', outputs, inputs }, fields: outputs };
}

export function normalizer(it: Transformation): Reading {
  const { entry, input } = it;
  const outputs = entry.list('outputFields');
  const feeding = (output: CloudObject): string[] =>
    entry
      .list('inputFields')
      .filter((field) => field.at('referenceField').is(output.at('referenceField')))
      .map((field) => field.name);
  const generated = (prefix: string): string[] =>
    outputs.map((field) => field.name).filter((name) => name.startsWith(prefix));
  const repeats = outputs
    .filter((field) => !/^(GCID|GK)_/.test(field.name) && feeding(field).length > 1)
    .map((field) => ({ ...fieldOf(field), of: feeding(field) }));
  const declared = entry.list('inputFields').map(fieldOf);
  const mapped = mappedPorts(it, declared);
  const ports = declared.map((port) => mapped.find(({ name }) => name === port.name) ?? port);
  const keys = generated('GK_').map((name) => ({ name, start: 1, restarts: true }));
  return {
    body: { kind: 'normalizer', inputs: [{ ...input, ports }], repeats, indexes: generated('GCID_'), keys },
    fields: outputs.map(fieldOf),
  };
}
