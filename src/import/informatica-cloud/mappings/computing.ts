import { BIGINT } from '#model/column-types.ts';
import type { ComputedPort } from '../../dataflow/dataflow.ts';
import { gap, gapIf } from '../../dataflow/notes.ts';
import { fallbackOf, sequenceOf } from '../../dataflow/settings.ts';
import type { CloudObject } from './entry.ts';
import { type Flowing, fieldOf } from './field-rules.ts';
import { simpleCondition } from './filters.ts';
import { type Reading, type Transformation, withInputPorts } from './reading.ts';

export function condition(owner: CloudObject, simple: string, { binding, input, name, notes }: Transformation): string {
  const written =
    owner.text('advancedFilterCondition').trim() || simpleCondition(owner.list(simple), input.ports, 'formula');
  return binding.filled(written, name, notes);
}

export function computed({ entry, binding, name, notes }: Transformation): (ComputedPort & Flowing)[] {
  return entry.list('fields').flatMap((field) => {
    const role = field.text('expFieldType');
    if (/macro/i.test(role)) {
      const lack = `${name}.${field.name} is a macro. Write a formula for each field: ${field.text('expression')}`;
      notes.push(gap('unconverted-formula', lack));
      return [];
    }
    const variable = field.flag('variable') || role === 'VARIABLE';
    const formula = binding.filled(field.text('expression'), name, notes) || 'NULL';
    return [
      { ...fieldOf(field), formula, variable, ifError: variable ? undefined : fallbackOf(field.text('defaultValue')) },
    ];
  });
}

export function expression(it: Transformation): Reading {
  const fields = computed(it);
  it.notes.push(
    ...gapIf(it.entry.flag('windowConfigurationEnabled'), 'unsupported-transformation', `${it.name} has a window.`),
  );
  return withInputPorts(
    it,
    { kind: 'expression', fields },
    fields.filter(({ variable }) => !variable),
  );
}

export function sequence(it: Transformation): Reading {
  const { entry, binding, name, notes } = it;
  const state = entry.at('state');
  const restarts = state.flag('reset');
  const shared = state.flag('useSharedSequence') ? `sequence_${state.id('sharedSequenceId').slice(0, 8)}` : undefined;
  notes.push(
    ...gapIf(
      shared,
      'missing-dependency',
      `${name} draws from a shared sequence, whose value is not in the export. Give it as "start".`,
    ),
  );
  const numbers = sequenceOf({
    current: (!restarts && binding.sequenceValue(entry.name)) || state.text('currentValue'),
    step: state.text('incrementBy'),
    end: state.text('endValue'),
    start: state.text('startValue'),
    cycles: state.flag('cycle'),
  });
  const added = ['NEXTVAL', 'CURRVAL'].map((port) => ({ name: port, type: BIGINT, datatype: 'bigint' }));
  return withInputPorts(it, { kind: 'sequence', ...numbers, restarts, shared }, added);
}

/** A passive Java transformation outputs its row implicitly. */
export function java(it: Transformation): Reading {
  const { entry } = it;
  const snippet = (key: string): string | undefined =>
    entry.text(`${key}Snippet`).replace(/\r\n?/g, '\n').trim() || undefined;
  const code = snippet('onInputRowMethod') ?? '';
  const isPassive =
    /passive/i.test(entry.text('behavior') + entry.property('Behavior')) ||
    !/\bgenerateRow\b/.test(`${code} ${snippet('helperCode')} ${snippet('onEndOfDataMethod')}`);
  const snippets = {
    imports: snippet('importPackages'),
    helpers: snippet('helperCode'),
    onInputRow: isPassive ? `${code}\ngenerateRow();` : code,
    onEndOfData: snippet('onEndOfDataMethod'),
  };
  const outputs = entry.list('outputFields').map(fieldOf);
  return withInputPorts(it, { kind: 'java', snippets, outputs }, outputs);
}
