import { own } from '#model/names.ts';
import { gap } from '../../dataflow/notes.ts';
import { condition, expression, java, sequence } from './computing.ts';
import { type Reading, type Transformation, unsupported, withInputPorts } from './reading.ts';
import { aggregator, joiner, normalizer, rank, sorter, union } from './reshaping.ts';
import { lookup, source } from './sources.ts';
import { target } from './target.ts';

const READERS: Readonly<Record<string, (transformation: Transformation) => Reading>> = {
  TmplSource: source,
  TmplTarget: target,
  TmplLookup: lookup,
  TmplExpression: expression,
  TmplAggregator: aggregator,
  TmplFilter: (it) => withInputPorts(it, { kind: 'filter', condition: condition(it.entry, 'filterConditions', it) }),
  TmplRouter: (it) =>
    withInputPorts(it, {
      kind: 'router',
      groups: Object.fromEntries(
        it.entry
          .list('groupFilterConditions')
          .map((group) => [group.name, condition(group, 'simpleFilterConditions', it)]),
      ),
    }),
  TmplJoiner: joiner,
  TmplSorter: sorter,
  TmplRank: rank,
  TmplUnion: union,
  TmplNormalizer: normalizer,
  TmplGenerator: sequence,
  TmplJava: java,
};

const KNOWN_AS: Readonly<Record<string, string>> = {
  StructureDiscovery: 'Structure Parser',
  X2r: 'Hierarchy Parser',
  R2h: 'Hierarchy Builder',
  Hprocessor: 'Hierarchy Processor',
  Hierarchy: 'Web Services',
  Transaction: 'Transaction Control',
  Dmo: 'Data Masking',
  Dedup: 'Deduplicate',
};

export function readTransformation(it: Transformation): Reading {
  const { kind } = it.entry;
  const read = own(READERS, kind);
  if (read) return read(it);
  const type = kind.replace(/^Tmpl/, '');
  return unsupported(
    it,
    gap(
      'unsupported-transformation',
      `${it.name} is of the type ${own(KNOWN_AS, type) ?? type}, which is not converted.`,
    ),
  );
}
