import { INTEGER, TEXT } from '#model/fields.ts';
import { type Clause, call, type Syntax } from './syntax.ts';

const text = (value: string): Syntax => ({ kind: 'literal', value, type: TEXT });
const variable = (name: string): Syntax => ({ kind: 'variable', name });
const all = (items: readonly Syntax[]): Syntax => ({ kind: 'sequence', items });

/**
 * Clauses that mean `before` followed by `group by` the variables `keys`, which fontoxpath lacks. Each tuple of
 * `before` becomes a map of its variables, and the maps are gathered by their keys' text. Groups come in the order of
 * their first tuples.
 */
export function grouped(before: readonly Clause[], keys: readonly string[]): Clause[] {
  const bound = before.flatMap((clause) => ('name' in clause ? [clause.name, clause.at ?? []].flat() : []));
  const names = [...new Set(bound)].filter((name) => !name.endsWith('·'));
  const tuple = call('map:merge', all(names.map((name) => call('map:entry', text(name), variable(name)))));
  const entry = call('map:entry', call('concat', text(''), ...keys.flatMap(keyParts)), tuple);
  const entries: Syntax = { kind: 'flwor', clauses: before, result: entry };
  const tuples = variable('tuples·');
  const gathered = (name: string): Syntax => {
    const from = keys.includes(name) ? call('subsequence', tuples, ONE, ONE) : tuples;
    const clauses: Clause[] = [{ kind: 'for', name: 'tuple·', value: from }];
    return { kind: 'flwor', clauses, result: call('map:get', variable('tuple·'), text(name)) };
  };
  return [
    {
      kind: 'let',
      name: 'groups·',
      value: call('map:merge', entries, call('map:entry', text('duplicates'), text('combine'))),
    },
    { kind: 'for', name: 'key·', value: call('map:keys', variable('groups·')) },
    { kind: 'let', name: 'tuples·', value: call('map:get', variable('groups·'), variable('key·')) },
    ...names.map((name): Clause => ({ kind: 'let', name, value: gathered(name) })),
  ];
}

const ONE: Syntax = { kind: 'literal', value: 1, type: INTEGER };

/** Prefixing the count and length distinguishes an unset key from empty text, and `a`,`bc` from `ab`,`c`. */
function keyParts(name: string): Syntax[] {
  const key = call('string', variable(name));
  return [call('count', variable(name)), call('string-length', key), text(':'), key];
}
