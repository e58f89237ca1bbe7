import { own } from '#model/names.ts';
import { RETURN_VALUE } from '../../dataflow/nodes/external.ts';
import { sequenceOf } from '../../dataflow/settings.ts';
import { computed, type MappingBody, plain, unsupported } from './body.ts';
import { children, isYes, portOf, text } from './elements.ts';
import { databaseOf, fieldsOf, hasRole, type Instance, inputPort } from './instance.ts';
import { lookup } from './lookup.ts';
import { aggregator, joiner, normalizer, rank, sorter, union } from './reshaping.ts';
import { sourceQualifier } from './stores.ts';

const READERS: Readonly<Record<string, (instance: Instance) => MappingBody>> = {
  'Source Qualifier': sourceQualifier,
  'Lookup Procedure': lookup,
  'Input Transformation': passage,
  'Output Transformation': passage,
  Expression: (instance) => ({ kind: 'expression', ...plain(instance), ...computed(instance) }),
  Filter: (instance) => ({ kind: 'filter', ...plain(instance), condition: instance.setting('Filter Condition') }),
  'Update Strategy': (instance) => ({
    kind: 'strategy',
    ...plain(instance),
    formula: instance.setting('Update Strategy Expression'),
    forwardsRejected: instance.setting('Forward Rejected Rows') !== 'NO',
  }),
  Aggregator: aggregator,
  Router: router,
  Joiner: joiner,
  Sorter: sorter,
  Rank: rank,
  'Union Transformation': union,
  Normalizer: normalizer,
  Sequence: sequence,
  'Stored Procedure': procedure,
};

export function transformation(instance: Instance): MappingBody {
  return own(READERS, instance.type)?.(instance) ?? unsupported(instance);
}

/** The edge of a mapplet. */
function passage(instance: Instance): MappingBody {
  const ports = children(instance.definition, 'TRANSFORMFIELD').map((field) => inputPort(instance, field));
  return { kind: 'expression', fields: [], inputs: [{ ports }], notes: [] };
}

function router(instance: Instance): MappingBody {
  const groups = children(instance.definition, 'GROUP').filter((group) => text(group, 'TYPE') === 'OUTPUT');
  return {
    kind: 'router',
    ...plain(instance),
    groups: Object.fromEntries(groups.map((group) => [text(group, 'NAME'), text(group, 'EXPRESSION')])),
  };
}

function sequence({ setting, definition }: Instance): MappingBody {
  const numbers = sequenceOf({
    current: setting('Current Value'),
    step: setting('Increment By'),
    end: setting('End Value'),
    start: setting('Start Value'),
    cycles: isYes(setting('Cycle')),
  });
  const restarts = isYes(setting('Reset'));
  const shared = isYes(text(definition, 'REUSABLE')) && !restarts ? text(definition, 'NAME') : undefined;
  return { kind: 'sequence', ...numbers, restarts, shared, inputs: [], notes: [] };
}

function procedure(instance: Instance): MappingBody {
  const { setting, name, session } = instance;
  const when = setting('Stored Procedure Type');
  if (!/^(normal)?$/i.test(when))
    return unsupported(
      instance,
      `${name} is called at "${when}". Put this in a "before" or "after": ${setting('Call Text')}`,
    );
  const outputs = fieldsOf(instance, 'OUTPUT').map((field) => ({
    ...portOf(field),
    argument: hasRole(field, 'RETURN') ? RETURN_VALUE : text(field, 'NAME'),
  }));
  const connection = databaseOf(instance, session.connectionOf(name) || setting('Connection Information'), 'Target');
  return { kind: 'procedure', ...plain(instance), connection, procedure: setting('Stored Procedure Name'), outputs };
}
